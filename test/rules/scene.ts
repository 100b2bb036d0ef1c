import { type ChatLine, type HostOptions, type Match, t } from "lockstride";
import { expect } from "vitest";
import type { RuleId } from "../../src/base/rules.ts";
import { copyValues } from "../../src/game/values.ts";
import { type diary, diaryGame, Table } from "../match/harness.ts";
import { probe } from "../support/probe.ts";
import { createPuppet } from "./inside.ts";

export type Player = Omit<Match<typeof diary>, "send"> & {
  send(name: string, args?: object): void;
  heard: { chat: ChatLine[]; skip: string[]; rejected: { name: string }[]; reset: unknown[]; desync: unknown[] };
  ticks: Map<number, { at: number; checksum: number }>;
  machineName: string;
  closedWith?: string;
};
type Drops = Partial<Record<RuleId, number>>;
type State = Player["state"];

/** Time for a lie to arrive, be sealed and run everywhere. */
const SETTLE_MS = 500;

const write = (state: State, seat: number, n: number) => void state.notes.push({ seat, n, tick: 0 });

/** The diary, with a command for each kind of check. */
const game = diaryGame({
  // biome-ignore lint/suspicious/noExplicitAny: `diaryGame` takes its changes untyped
  commands: (command: (definition: any) => unknown) => {
    const noting = (definition: object) => {
      const run = (state: State, { n = 0 }, ctx: { player: { seat: number } }) => write(state, ctx.player.seat, n);
      return command({ ...definition, run });
    };
    return {
      note: noting({ args: { n: t.int(0, 1_000_000), padding: t.optional(t.bytes(70_000)) } }),
      point: noting({ args: { player: t.player(), entity: t.entity() } }),
      small: noting({ args: { n: t.int(0, 99) }, check: (_: State, { n = 0 }) => n <= 9 }),
      decree: noting({ admin: true }),
      give: command({
        args: { unit: t.owned(), to: t.player() },
        run: (state: State, { unit = 0, to = 0 }) => Object.assign(state.units[unit]!, { owner: to }),
      }),
      scrap: command({ args: { unit: t.owned() }, run: (state: State, { unit = 0 }) => state.units.splice(unit) }),
    };
  },
});

/** A running match whose host is `a`. */
export async function createScene(count = 3, options: HostOptions<typeof diary> = {}) {
  const table = new Table({}, game);
  const players = (await table.seat(count, options)) as Player[];
  const [a, b, c, d] = players as [Player, Player, Player, Player];

  /** What each machine counts while `act` takes effect. */
  async function counted(victims: Player[], act: () => unknown): Promise<Drops[]> {
    const before = victims.map(({ stats }) => stats.dropped);
    await act();
    await table.advance(SETTLE_MS);
    return victims.map(({ stats }, index) => {
      const changes = Object.entries(stats.dropped).map(([id, n]) => [id, n - before[index]![id as RuleId]]);
      return Object.fromEntries(changes.filter(([, change]) => change !== 0));
    });
  }

  return {
    ...{ table, players, a, b, c, d },
    /** Each victim counts exactly these, and nothing about its match changes. */
    async refuses(victims: Player | Player[], drops: RuleId | Drops, act: () => unknown): Promise<void> {
      const all = [victims].flat();
      const before = all.map(essenceOf);
      expect(await counted(all, act)).toEqual(all.map(() => (typeof drops === "string" ? { [drops]: 1 } : drops)));
      expect(all.map(essenceOf)).toEqual(before);
    },
    /** Nothing is counted. */
    async accepts(victims: Player | Player[], act: () => unknown): Promise<void> {
      const all = [victims].flat();
      expect(await counted(all, act)).toEqual(all.map(() => ({})));
    },
    spectator: (name = "s") => table.join(name, { spectate: true }) as Promise<Player>,
    /** A bare link to a machine, from the machine called `name`. */
    async stranger(target: Player = a, name = "x", identity = name) {
      const puppet = await table.network.run(createPuppet(table.network.machine(name), identity));
      const link = puppet.dial(addressOf(target));
      await table.until(() => link.isOpen);
      await table.advance(100);
      return { ...puppet, link };
    },
  };
}

export type Scene = Awaited<ReturnType<typeof createScene>>;

export function addressOf({ machineName, port }: Player): string {
  return `${machineName}:${port}`;
}

export function notesOf(match: Player, seat: number): number[] {
  return match.state.notes.filter((note) => note.seat === seat).map(({ n }) => n);
}

/** Everything that a lie could change, without what moves by itself. */
function essenceOf(match: Player) {
  const { epoch, promised, config, controls, hasGame, seats } = probe(match);
  const { chat, skip, reset, desync } = match.heard;
  return copyValues({
    ...{ epoch: epoch(), promised: promised(), config: config(), status: match.status, controls: controls() },
    state: hasGame() && { ...match.state, luck: 0 },
    seats: seats().map((seat) => ({ ...seat, lastSequence: 0 })),
    presence: match.players.map(({ votes, progress, connected }) => ({ votes, progress, connected })),
    heard: [chat.length, skip.length, reset.length, desync.length],
  });
}
