// Decides what happens in a match: who comes and goes, and what they order.

import { createRandom } from "../../game/random.ts";
import type { Rulebook, SeatedPlayer } from "../../game/rulebook.ts";
import type { Random } from "../../game/types.ts";
import { checkValues, defaultValues } from "../../game/values.ts";
import type { Order, Turn } from "./copy.ts";
import { Inventor } from "./inventor.ts";
import type { Settings } from "./options.ts";

const COMINGS_AND_GOINGS = ["join", "leave", "return", "leave"] as const;
/** Twice through the list above, in a check of any length but a very long one. */
const CHANGES_OF_PLAYERS = 9;
const MOST_TICKS_BETWEEN_CHANGES = 1000;
const MEAN_TICKS_BETWEEN_INVENTED_ORDERS = 5;
/** A bot has this long to show which commands it knows. The others are invented from then on. */
const BOT_ALONE_TICKS = 200;

export class Players {
  seated: readonly SeatedPlayer[];
  private absent: SeatedPlayer | undefined;
  private nextSeat: number;
  private readonly random: Random;
  private readonly inventor: Inventor;
  private readonly ticksBetweenChanges: number;
  private readonly botCommands = new Set<number>();

  constructor(
    private readonly rules: Rulebook,
    { players, ticks }: Settings,
    seed: string,
  ) {
    this.random = createRandom(`players ${seed}`);
    this.inventor = new Inventor(rules, this.random);
    this.seated = Array.from({ length: players }, (_, seat) => playerAt(seat, defaultValues(rules.profile)));
    this.nextSeat = players;
    this.ticksBetweenChanges = Math.min(Math.ceil(ticks / CHANGES_OF_PLAYERS), MOST_TICKS_BETWEEN_CHANGES);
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
      const index = rules.commandIndex(order[0]);
      this.botCommands.add(index);
      return this.order(seat, index, order[1]);
    });
  }

  /** For the commands that no bot gives. */
  inventedOrders(state: unknown, tick: number, hasBot: boolean): Order[] {
    const { random, rules } = this;
    if (hasBot && tick <= Math.min(BOT_ALONE_TICKS, this.ticksBetweenChanges)) return [];
    const indexes = [...rules.commands.keys()].filter((index) => !hasBot || !this.botCommands.has(index));
    const seats = this.seated.map(({ seat }) => seat);
    return seats.flatMap((sender) => {
      if (indexes.length === 0 || random.int(1, MEAN_TICKS_BETWEEN_INVENTED_ORDERS) > 1) return [];
      const index = random.pick(indexes);
      return this.order(
        sender,
        index,
        this.inventor.values(rules.commands[index]!.args, { state, tick, sender, seats }),
      );
    });
  }

  turn(tick: number, orders: readonly Order[]): Turn {
    const turn = { tick, joins: [] as Turn["joins"], leaves: [] as Turn["leaves"], orders };
    const change = COMINGS_AND_GOINGS[(tick / this.ticksBetweenChanges - 1) % COMINGS_AND_GOINGS.length];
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
    return { ...turn, players: this.seated };
  }

  private newcomer(): SeatedPlayer {
    const { profile } = this.rules;
    const seat = this.nextSeat++;
    const choices = this.inventor.values(profile, { state: {}, tick: 0, sender: seat, seats: [] });
    return playerAt(seat, checkValues(profile, choices, "A profile", "invalid-option"));
  }

  private order(seat: number, index: number, input: unknown): Order {
    const { name, args } = this.rules.commands[index]!;
    return { seat, index, args: checkValues(args, input, `The command "${name}"`, "invalid-command") };
  }
}

function playerAt(seat: number, profile: SeatedPlayer["profile"]): SeatedPlayer {
  return { seat, name: `Player ${seat + 1}`, admin: seat === 0, computer: false, profile };
}
