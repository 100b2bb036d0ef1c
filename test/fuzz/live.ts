// Damaged and made-up packets and messages, handed to a running match as if a peer had sent them under its keys.

import type { Random } from "../../src/game/types.ts";
import type { JoinOptions } from "../../src/index.ts";
import { Stream } from "../../src/link/link.ts";
import { encodeTurn } from "../../src/wire/commands.ts";
import { decodeMessage, encodeMessage, type Message } from "../../src/wire/messages.ts";
import { encodePacket } from "../../src/wire/packets.ts";
import { serveRules } from "../../src/worker/run-rules.ts";
import { linkBetween, packetOf, peerStatusOf } from "../rules/inside.ts";
import { probe } from "../support/probe.ts";
import { letMessagesThrough } from "../worker/messages.ts";
import { type Corpus, createStage, type Fuzzed, game, inventCommand, inventMessage } from "./corpus.ts";
import { mutate, oneOf, seeded } from "./mutate.ts";
import { trial } from "./trial.ts";

/** Who lies: a player, a player while the others elect a new master, or the master, also to players who predict in workers. */
export const LIARS = ["player", "elector", "master", "master of workers"] as const;
const INPUTS_PER_MATCH = 400;
/** Slow enough that the rate limits leave the inputs to the checks behind them. */
const INPUT_EVERY_MS = 10;

/**
 * Plays one match and returns the number of inputs. Nothing may meet an internal error, and a lying player must leave
 * the others in sync. A lying master can end the match, so there the first is all that is asked.
 */
export async function fuzzMatch(corpus: Corpus, seed: number, lying: (typeof LIARS)[number]): Promise<number> {
  const stage = createStage(seed);
  if (lying !== "master of workers") return lieIn(stage, corpus, seed, lying, () => ({}));
  const ports: MessagePort[] = [];
  letMessagesThrough(stage.network);
  function inWorker(): JoinOptions<typeof game> {
    const { port1, port2 } = new MessageChannel();
    port2.addEventListener("message", (event) => ports.push(...event.ports));
    serveRules(port2, game, {});
    ports.push(port1);
    return { worker: port1, predict: true };
  }
  return lieIn(stage, corpus, seed, "master", inWorker).finally(() => ports.map((port) => port.close()));
}

async function lieIn(
  stage: ReturnType<typeof createStage>,
  corpus: Corpus,
  seed: number,
  lying: "player" | "elector" | "master",
  optionsOfVictim: () => JoinOptions<typeof game>,
): Promise<number> {
  const random = seeded(seed);
  const { network } = stage;
  const a = await stage.host({ pacing: oneOf(random, ["flow", "strict"] as const), lobby: seed % 5 === 0 });
  const [b, c] = [await stage.join("b", a, optionsOfVictim()), await stage.join("c", a, optionsOfVictim())];
  let liar = lying === "master" ? a : await stage.join("d", a);
  const names = ["a", "b", "c", "d"];
  await network.advance(1000);
  if (lying === "elector") {
    network.machine("a").crash();
    await network.advance(1500);
  }

  let count = 0;
  for (let round = 0; round < INPUTS_PER_MATCH; round++) {
    if (lying === "player" && liar.status === "closed") {
      names.push(`e${round}`);
      liar = await stage.join(names.at(-1)!, a);
    }
    const victim = oneOf(random, lying === "player" ? [a, a, a, b] : [b, c]);
    const link = linkBetween(victim, liar);
    if (link && victim.status !== "closed") {
      const [stream, input] = inventInput(random, corpus, liar, victim);
      const decode = (bytes: Uint8Array) => probe(victim).receiver().message(link, stream, bytes);
      await trial({ name: `match ${seed}`, decode, mayThrow: () => false }, input);
      count++;
    }
    await network.advance(INPUT_EVERY_MS);
  }
  await network.advance(2000);

  const faults = names.flatMap((name) => network.machine(name).warnings);
  const { checksumAt, lastLoggedTurn } = probe(a);
  for (const honest of lying === "player" ? [a, b, c] : []) {
    const turn = probe(honest).turn();
    const isSound = honest.status !== "closed" && honest.master === 0 && checksumAt(turn) === honest.checksum;
    if (!isSound || lastLoggedTurn() - turn > 20)
      faults.push(`Seat ${honest.seat} is ${honest.status} at turn ${turn}.`);
  }
  if (faults.length > 0) throw new Error(`match ${seed}, with a lying ${lying}: ${faults.join("\n")}`);
  return count;
}

function inventInput(random: Random, corpus: Corpus, liar: Fuzzed, victim: Fuzzed): [Stream, Uint8Array] {
  const machine = probe(victim);
  const { codec, config, epoch, lastLoggedTurn } = machine;
  const contacts = machine.contacts().flatMap(({ fingerprint, address }) => [fingerprint, address]);
  const words = [config().matchId, probe(liar).fingerprint, machine.fingerprint, ...contacts];
  const command = () => codec.encode(inventCommand(random, machine, words));
  const perhapsMutated = (bytes: Uint8Array) => (random.int(0, 1) ? mutate(random, bytes) : bytes);

  switch (random.int(0, 6)) {
    case 0:
      return [Stream.turns, mutate(random, oneOf(random, corpus.packets))];
    case 1:
      return [Stream.turns, perhapsMutated(encodePacket(packetOf(liar, {}, [command(), command()])))];
    case 2: {
      const first = lastLoggedTurn() + 1;
      const turns = [encodeTurn([{ author: oneOf(random, [null, null, 0, 1, 2]), bytes: command() }])];
      const packet = encodePacket({ kind: "turns", epoch: epoch().number, newest: first, clock: 0, first, turns });
      return [Stream.turns, perhapsMutated(packet)];
    }
    case 3:
      return [Stream.messages, mutate(random, oneOf(random, corpus.messages))];
    case 4: {
      const claims = inventMessage(random, words, "peerStatus") as Message<"peerStatus">;
      return [Stream.messages, encodeMessage(peerStatusOf(liar, { ...claims, matchId: config().matchId }))];
    }
    default: {
      // Most checks begin by asking whether a message is about the present turn.
      const message = random.int(0, 1) ? inventMessage(random, words) : decodeMessage(oneOf(random, corpus.messages));
      const turn = oneOf(random, [lastLoggedTurn(), Math.max(0, machine.inquiredTurn())]);
      return [Stream.messages, perhapsMutated(encodeMessage(Object.assign(message as Message, { turn })))];
    }
  }
}
