import type { RuleId } from "../../base/rules.ts";
import { cleanText } from "../../base/text.ts";
import { TokenBucket } from "../../base/token-bucket.ts";
import { CHAT_BURST, CHAT_PER_SECOND } from "../../wire/limits.ts";
import type { Message } from "../../wire/messages.ts";
import type { Machine } from "../machine.ts";
import type { Master } from "./master.ts";
import type { Member } from "./member.ts";

/** Passes chat on, to its addressees and its author alone. */
export class Chat {
  private readonly budgets = new WeakMap<Member, TokenBucket>();

  constructor(
    private readonly machine: Machine,
    private readonly master: Master,
  ) {}

  /** `author` is absent for the master's own lines. */
  pass(author: Member | undefined, { text, to }: Message<"chat">): RuleId | undefined {
    const { machine, master } = this;
    if (author && !this.isWithinBudget(author)) return "M2";
    const seat = author ? author.seat : machine.seat;
    // A spectator's name is free of the seats' names, so that nobody can speak as a player.
    const name = seat?.name ?? machine.world!.roster.freeName(author?.hello.name ?? machine.occupant.name);
    const said = { kind: "said", seat: seat?.seat, name, text: cleanText(text), to } as const;
    const isFor = (listener: number | undefined) => !to || (listener !== undefined && to.includes(listener));
    master.tell(
      [...master.members.values()].filter((member) => member === author || isFor(member.seat?.seat)),
      said,
    );
    if (!author || isFor(machine.seat?.seat)) machine.events.heard(said);
    return undefined;
  }

  /** Wider than the sender's own limit, since lines that left apart can arrive together. */
  private isWithinBudget(author: Member): boolean {
    if (!this.budgets.has(author)) this.budgets.set(author, new TokenBucket(CHAT_PER_SECOND * 1.2, CHAT_BURST * 1.5));
    return this.budgets.get(author)!.take(this.machine.now());
  }
}
