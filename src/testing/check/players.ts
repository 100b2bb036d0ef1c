// Decides what happens in a match: who comes and goes, and what they order.

import { type Input, mergeInput } from "../../game/inputs.ts";
import { createRandom } from "../../game/random.ts";
import type { Rulebook, SeatedPlayer } from "../../game/rulebook.ts";
import type { Random } from "../../game/types.ts";
import { checkValues, defaultValues } from "../../game/values.ts";
import { ArgumentGenerator } from "./argument-generator.ts";
import type { Order, Turn } from "./game-instance.ts";
import type { Settings } from "./options.ts";

const ROSTER_CHANGES = ["join", "leave", "return", "leave"] as const;
/** Twice through the list above, in a check of any length but a very long one. */
const CHANGES_OF_PLAYERS = 9;
const MAX_TICKS_BETWEEN_CHANGES = 1000;
const SILENT_FROM = 0.9;
const MEAN_TICKS_BETWEEN_RANDOM_ORDERS = 5;
/** A bot has this long to show which commands it knows. The others are invented from then on. */
const BOT_ALONE_TICKS = 200;
const MEAN_TICKS_BETWEEN_RANDOM_INPUTS = 12;

export class Players {
  seated: readonly SeatedPlayer[];
  private absent: SeatedPlayer | undefined;
  private nextSeat: number;
  private readonly random: Random;
  private readonly generator: ArgumentGenerator;
  private readonly ticksBetweenChanges: number;
  private readonly botCommands = new Set<number>();
  private readonly inputs = new Map<number, Input>();
  private doesBotGiveInput = false;

  constructor(
    private readonly rules: Rulebook,
    { players, ticks }: Settings,
    seed: string,
  ) {
    this.random = createRandom(`players ${seed}`);
    this.generator = new ArgumentGenerator(rules, this.random);
    this.seated = Array.from({ length: players }, (_, seat) => playerAt(seat, defaultValues(rules.profile)));
    this.nextSeat = players;
    this.ticksBetweenChanges = Math.min(Math.ceil(ticks / CHANGES_OF_PLAYERS), MAX_TICKS_BETWEEN_CHANGES);
  }

  opening(): Turn {
    const joins = this.seated.map((player) => ({ player, returning: false }));
    return { tick: 0, players: this.seated, joins, leaves: [], orders: [] };
  }

  botOrders(state: unknown): Order[] {
    const { rules } = this;
    return this.seated.flatMap(({ seat }) => {
      const order = rules.testBot?.(state, seat, this.random);
      if (!order) return [];
      if ("input" in order) {
        this.doesBotGiveInput = true;
        return this.input(seat, order.input);
      }
      const index = rules.commandIndex(order[0]);
      this.botCommands.add(index);
      return this.order(seat, index, order[1]);
    });
  }

  /** For the commands and the input that no bot gives. */
  randomOrders(state: unknown, tick: number, hasBot: boolean): Order[] {
    const { random, rules } = this;
    if (hasBot && tick <= Math.min(BOT_ALONE_TICKS, this.ticksBetweenChanges)) return [];
    const indexes = [...rules.commands.keys()].filter((index) => !hasBot || !this.botCommands.has(index));
    const seats = this.seated.map(({ seat }) => seat);
    const givesInput = Object.keys(rules.input).length > 0 && !(hasBot && this.doesBotGiveInput);
    const inputs = seats.flatMap((sender) => {
      if (!givesInput || random.int(1, MEAN_TICKS_BETWEEN_RANDOM_INPUTS) > 1) return [];
      return this.input(sender, this.generator.values(rules.input, { state, tick, sender, seats }));
    });
    const commands = seats.flatMap((sender) => {
      if (indexes.length === 0 || random.int(1, MEAN_TICKS_BETWEEN_RANDOM_ORDERS) > 1) return [];
      const index = random.pick(indexes);
      return this.order(
        sender,
        index,
        this.generator.values(rules.commands[index]!.args, { state, tick, sender, seats }),
      );
    });
    return [...inputs, ...commands];
  }

  turn(tick: number, orders: readonly Order[]): Turn {
    const turn = { tick, joins: [] as Turn["joins"], leaves: [] as Turn["leaves"], orders };
    const change = ROSTER_CHANGES[(tick / this.ticksBetweenChanges - 1) % ROSTER_CHANGES.length];
    if (change === "leave") {
      // The first is the admin, whose commands need a sender.
      this.absent = this.random.pick(this.seated.slice(1));
      this.seated = this.seated.filter((player) => player !== this.absent);
      turn.leaves = [{ player: this.absent, reason: this.random.pick(["left", "timed out", "kicked"] as const) }];
    } else if (change) {
      const player = change === "return" ? this.absent! : this.newcomer();
      this.seated = [...this.seated, player];
      turn.joins = [{ player, returning: change === "return" }];
    }
    // The last player falls silent for a part of the time between two changes.
    const isSilent = (tick / this.ticksBetweenChanges) % 1 > SILENT_FROM;
    const last = this.seated.at(-1);
    return {
      ...turn,
      players: this.seated.map((player) => (isSilent && player === last ? { ...player, silent: true } : player)),
    };
  }

  private newcomer(): SeatedPlayer {
    const { profile } = this.rules;
    const seat = this.nextSeat++;
    const choices = this.generator.values(profile, { state: {}, tick: 0, sender: seat, seats: [] });
    return playerAt(seat, checkValues(profile, choices, "A profile", "invalid-option"));
  }

  private input(seat: number, changes: unknown): Order {
    const args = mergeInput(this.rules.input, this.inputs.get(seat), changes);
    this.inputs.set(seat, args);
    return { seat, args };
  }

  private order(seat: number, index: number, input: unknown): Order {
    const { name, args } = this.rules.commands[index]!;
    return { seat, index, args: checkValues(args, input, `The command "${name}"`, "invalid-command") };
  }
}

function playerAt(seat: number, profile: SeatedPlayer["profile"]): SeatedPlayer {
  // Every other one is verified, so that rules meet both kinds.
  return {
    seat,
    id: seat % 2 ? null : `player-${seat}`,
    name: `Player ${seat + 1}`,
    admin: seat === 0,
    computer: false,
    profile,
  };
}
