// Valid inputs for every decoder: what a real match sends and writes, and made-up values of every shape.

import type { ShapeSpec } from "../../src/game/field-spec.ts";
import type { Random } from "../../src/game/types.ts";
import {
  type DesyncReport,
  defineGame,
  type HostOptions,
  host,
  type JoinOptions,
  join,
  type Match,
  t,
} from "../../src/index.ts";
import { Stream } from "../../src/link/link.ts";
import { createNetwork } from "../../src/testing/network.ts";
import type { Command } from "../../src/wire/commands.ts";
import { encodeMessage, type Message, type MessageKind, SHAPES } from "../../src/wire/messages.ts";
import { type Probe, peek, probe } from "../support/probe.ts";
import { invent, oneOf } from "./mutate.ts";

export const everyField = {
  ints: t.list(t.int(-5, 70_000), 1000),
  wide: t.int(-Number.MAX_SAFE_INTEGER, Number.MAX_SAFE_INTEGER),
  nested: t.list(t.object({ on: t.bool(), x: t.optional(t.float()), side: t.enum(["l", "m", "r"]) }), 1e6),
  blanks: t.list(t.list(t.object({}), 1e9), 1e9),
  text: t.string(1e6),
  bytes: t.bytes(1e9),
  units: t.list(t.owned(), 1e6),
  friend: t.optional(t.player()),
};

export const game = defineGame({
  name: "fuzzed",
  version: "1.0.0",
  options: { size: t.int(1, 9) },
  profile: { motto: t.string(20) },
  setup: () => ({ luck: 0, ran: 0, owners: new Map<number, number>(), heights: new Float32Array(4) }),
  step(state, ctx) {
    state.luck = ctx.random.int(0, 1000);
    ctx.trace("luck", state.luck);
  },
  onJoin: (state, { seat }) => void state.owners.set(seat, seat),
  ownerOf: (state, id) => state.owners.get(id),
  commands: (command) => ({
    add: command({
      args: { n: t.int(0, 9) },
      run: (state, { n }) => void Object.assign(state, { ran: state.ran + n }),
    }),
    everything: command({ args: everyField, run: (state) => void state.ran++ }),
  }),
});

export type Fuzzed = Match<typeof game>;

export function createStage(seed: number) {
  const network = createNetwork({ seed, latency: 10 });
  return {
    network,
    host: (options: HostOptions<typeof game> = {}) =>
      network.run(host(game, { name: "a", seed, platform: network.machine("a"), ...options })),
    join: (name: string, { port }: Fuzzed, options: JoinOptions<typeof game> = {}) =>
      network.run(join(game, `a:${port}`, { name, platform: network.machine(name), ...options })),
  };
}

export function inventMessage(random: Random, words?: string[], kind?: MessageKind): Message {
  kind ??= oneOf(random, Object.keys(SHAPES) as MessageKind[]);
  return { kind, ...invent(random, SHAPES[kind], words) } as Message;
}

export function inventCommand(random: Random, { codec, rules }: Probe, words?: string[]): Command {
  const index = random.int(-6, rules.commands.length - 1);
  if (index >= 0) return { kind: "game", index, args: invent(random, rules.commands[index]!.args, words) };
  const [kind, shape] = oneOf(random, Object.entries(peek<Record<string, ShapeSpec>>(codec, "shapes")));
  return { kind, ...invent(random, shape, words) } as Command;
}

/** Plays a match with joins, commands, chat, a desync, a pause and a takeover. */
export async function recordCorpus(random: Random) {
  const stage = createStage(1);
  const { network } = stage;
  const datagrams = new Map<string, Uint8Array>();
  const packets = new Map<string, Uint8Array>();
  const messages = new Map<string, Uint8Array>();
  // One of each kind and size, or idle traffic would crowd out the rest.
  const keep = (kept: typeof packets, bytes: Uint8Array) => kept.set(`${bytes[0]} ${bytes.length}`, bytes.slice());
  network.tap(({ bytes }) => keep(datagrams, bytes));
  function watched(match: Fuzzed): Fuzzed {
    const receiver = probe(match).receiver();
    const { packet, message } = receiver;
    receiver.packet = (link, bytes) => keep(packets, bytes) && packet(link, bytes);
    receiver.message = (link, stream, bytes) => {
      keep(stream === Stream.turns ? packets : messages, bytes);
      message(link, stream, bytes);
    };
    return match;
  }

  const a = watched(await stage.host({ lobby: true, content: { map: new Uint8Array(300), key: Uint8Array.of(1) } }));
  const machine = probe(a);
  const worlds = [machine.snapshot()];
  a.addComputer();
  a.start();
  const [b, c] = [watched(await stage.join("b", a)), watched(await stage.join("c", a))];
  const reports: DesyncReport[] = [];
  a.on("desync", (report) => reports.push(report));
  for (let n = 0; n < 20; n++) {
    oneOf(random, [a, b, c]).send("everything", invent(random, everyField) as never);
    b.send("add", { n: n % 10 });
    await network.advance(70);
  }
  b.chat("hello", [0, 2]);
  c.state.ran++;
  await network.advance(2000);
  a.pause();
  await network.advance(200);
  b.send("add", { n: 1 });
  await network.advance(200);

  worlds.push(machine.snapshot());
  const files = {
    save: await a.save(),
    replays: [await a.replay(), await c.replay()],
    report: reports[0]!.files.at(-1)!.bytes,
  };
  const load = machine.loadCommand(7).world;
  const turns = machine.loggedTurns().filter((turn) => turn.length > 0);
  network.machine("a").crash();
  await network.advance(4000);
  for (const kind of Object.keys(SHAPES))
    keep(messages, encodeMessage(inventMessage(random, undefined, kind as never)));
  return {
    ...{ machine, worlds, load, turns, ...files },
    datagrams: [...datagrams.values()],
    packets: [...packets.values()],
    messages: [...messages.values()],
  };
}

export type Corpus = Awaited<ReturnType<typeof recordCorpus>>;
