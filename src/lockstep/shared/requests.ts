import { LockstrideError } from "../../base/errors.ts";
import type { Message } from "../../wire/messages.ts";
import type { ChatLog } from "./chat-log.ts";
import type { Request, Role } from "./role.ts";

/** Chat lines that can wait for a master, and votes likewise. */
const MAX_WAITING = 32;

type Carrier = Pick<Role, "condition" | "isLinked" | "request">;

/** This player's chat and votes, which wait for a master. */
export class Requests {
  private readonly votes: Request[] = [];

  constructor(private readonly chat: ChatLog) {}

  say(role: Carrier, line: Omit<Message<"chat">, "kind" | "number">, now: number): void {
    if (role.condition === "reconnecting" && this.chat.unheardCount >= MAX_WAITING) {
      throw new LockstrideError("queue-full", "Too much chat waits for the connection. Try again once it is back.");
    }
    this.chat.write(line);
    this.sendDue(role, now);
  }

  vote(role: Carrier, vote: Request): void {
    const isSame = (waiting: Request): boolean => JSON.stringify(waiting) === JSON.stringify(vote);
    if (role.request?.(vote) || this.votes.some(isSame)) return;
    if (this.votes.length >= MAX_WAITING) {
      throw new LockstrideError("queue-full", "Too many votes wait for the connection. Try again once it is back.");
    }
    this.votes.push(vote);
  }

  sendDue(role: Carrier, now: number): void {
    if (role.isLinked) for (const line of this.chat.takeDue(now)) role.request?.(line);
    while (this.votes[0] && role.request?.(this.votes[0])) this.votes.shift();
  }
}
