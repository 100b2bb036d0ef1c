// One machine's game, as far as the check needs one: the rules, their content, and turns to run.

import type { Rulebook, SeatedPlayer } from "../../game/rulebook.ts";
import { type ContextSource, Simulation, type SimulationData, type SimulationObserver } from "../../game/simulation.ts";
import type { LeaveReason } from "../../game/types.ts";
import { copyValues } from "../../game/values.ts";
import type { StateCopier } from "../../state/copy.ts";
import type { EncodeOptions } from "../../state/encoder.ts";
import { freeState } from "../../state/free.ts";
import { decodeState, encodeState } from "../../state/snapshot.ts";
import type { Settings } from "./options.ts";

export interface Order {
  readonly seat: number;
  /** Absent for an input. */
  readonly index?: number;
  readonly args: Record<string, unknown>;
}

export interface Turn {
  /** 0 for the turn that seats the first players, which is no tick. */
  readonly tick: number;
  /** Who is seated once the turn has run. */
  readonly players: readonly SeatedPlayer[];
  readonly joins: readonly { readonly player: SeatedPlayer; readonly returning: boolean }[];
  readonly leaves: readonly { readonly player: SeatedPlayer; readonly reason: LeaveReason }[];
  readonly orders: readonly Order[];
}

const NO_OBSERVER: SimulationObserver = { event() {}, rejected() {}, trace() {} };

/** It owns its simulation, and frees one when the next takes its place. */
export class GameInstance {
  readonly content: Settings["content"];
  simulation!: Simulation;

  constructor(
    readonly rules: Rulebook,
    private readonly options: Record<string, unknown>,
    content: Settings["content"],
  ) {
    this.content = copyValues(content);
  }

  setUp(seed: number | string, players: readonly SeatedPlayer[]): void {
    this.free();
    this.simulation = Simulation.setup(
      this.rules,
      seed,
      { options: this.options, content: this.content, players },
      NO_OBSERVER,
    );
  }

  /** Another game on the same modules and content, with no simulation yet. */
  twin(): GameInstance {
    return Object.assign(new GameInstance(this.rules, this.options, {}), { content: this.content });
  }

  /** A twin that takes this one's simulation with it. */
  handOver(): GameInstance {
    const twin = Object.assign(this.twin(), { simulation: this.simulation });
    Object.assign(this, { simulation: undefined });
    return twin;
  }

  free(): void {
    this.simulation?.free();
  }

  /** Goes on from a snapshot for as long as `use` runs. */
  borrow<T>(snapshot: Uint8Array, use: () => T): T {
    this.restore(snapshot);
    try {
      return use();
    } finally {
      this.free();
    }
  }

  /** The next turn says who is seated. */
  restore(snapshot: Uint8Array): void {
    const surroundings = { options: this.options, content: this.content, players: [] };
    this.free();
    this.simulation = Simulation.restore(this.rules, this.decode(snapshot), surroundings, NO_OBSERVER);
  }

  /** A game that goes on from a copy of this one's, as a player's prediction does. */
  predicted(copier: StateCopier, predicting: ContextSource["predicting"]): GameInstance {
    const twin = this.twin();
    const surroundings = { options: this.options, content: this.content, players: [], predicting };
    twin.simulation = Simulation.restore(this.rules, copier.copy(this.simulation.data()), surroundings, NO_OBSERVER);
    return twin;
  }

  /** What the snapshot holds is freed once `use` returns. */
  read<T>(snapshot: Uint8Array, use: (data: SimulationData) => T): T {
    const data = this.decode(snapshot);
    try {
      return use(data);
    } finally {
      freeState(data, this.rules.classes);
    }
  }

  /** The state, the generator, the result and a hash of the traces. Throws `invalid-state`. */
  snapshot(options?: EncodeOptions): Uint8Array {
    return encodeState(this.simulation.data(), this.rules.classes, { ...options, name: "" });
  }

  /** Returns the commands that were not refused. */
  run({ tick, players, joins, leaves, orders }: Turn): Order[] {
    const { simulation } = this;
    if (tick > 0) simulation.advance();
    simulation.setPlayers(players);
    for (const { player, reason } of leaves) simulation.leave(player, reason);
    for (const { player, returning } of joins) simulation.join(player, returning);
    const obeyed = orders.filter(({ seat, index, args }) =>
      index === undefined ? simulation.setInput(seat, args) : !simulation.run(seat, index, copyValues(args)),
    );
    if (tick > 0) simulation.step();
    return obeyed;
  }

  private decode(snapshot: Uint8Array): SimulationData {
    return decodeState(snapshot, this.rules.classes) as SimulationData;
  }
}
