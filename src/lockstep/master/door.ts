// A page fetches this only if its game gives `admit`, so other code imports its types alone.

import type { RuleId } from "../../base/rules.ts";
import { cleanText } from "../../base/text.ts";
import { UNEXPECTED_MESSAGE } from "../../base/violations.ts";
import type { Link } from "../../link/link.ts";
import { ADMIT_QUEUE_MS, ADMIT_TIMEOUT_MS, MAX_BAN_REASON_LENGTH } from "../../wire/limits.ts";
import type { Message } from "../../wire/messages.ts";
import type { Identity } from "../session/identity.ts";
import type { Admit } from "../shared/admit.ts";
import type { Needs } from "../shared/context.ts";
import type { send } from "../shared/send.ts";
import type { Rejection } from "./rejections.ts";

/** Calls of `admit` that have not answered yet. One address cannot take them all. */
const MAX_CALLS = 64;
const MAX_CALLS_FOR_ADDRESS = 16;
/** A joiner whose link breaks before it is in is not asked again for this long, so a ticket can be for one use. */
const PASS_KEPT_MS = 60_000;
const MAX_PASSES = 5000;
/** Well within the silence after which a joiner dials again. */
const REMIND_EVERY_MS = 400;
/** Strangers may be able to make `admit` throw. */
const WARN_EVERY_MS = 10_000;

const BUSY: Rejection = { code: "timed-out", reason: "Too many are waiting to be let into this match. Try later." };
const TOO_SLOW: Rejection = { code: "timed-out", reason: "The game took too long to decide who may enter. Try later." };

interface Deps extends Needs<"clock" | "platform" | "reviewSoon"> {
  readonly admit: Admit;
  /** Importing it would split the chunks that every page fetches. */
  readonly send: typeof send;
  isInside(identity: Identity, hello: Message<"hello">): boolean;
}

/** One process's try to get in. It outlasts a link. */
interface Visit {
  readonly identity: Identity;
  readonly hello: Message<"hello">;
  /** When it came, and then when `admit` was called. */
  since: number;
  isAsked?: true;
  answer?: Rejection | true;
}

/** A link whose hello has no answer yet. */
interface Waiter {
  readonly link: Link;
  readonly hello: Message<"hello">;
  readonly visit: Visit;
  remindAt: number;
  shown?: Message<"ticket">;
}

/** Has the game's `admit` judge newcomers. They wait here without a place in the match, which goes on meanwhile. */
export class Door {
  private readonly visits = new Map<string, Visit>();
  private readonly waiters = new Map<Link, Waiter>();
  private readonly calls = new Set<Visit>();
  private warnsFrom = 0;

  constructor(private readonly deps: Deps) {}

  holds(link: Link): boolean {
    return this.waiters.has(link);
  }

  /** For one who is not inside. Nothing if it may come in. After "wait", `takeAnswered` gives the hello back. */
  judge(link: Link, hello: Message<"hello">, identity: Identity): Rejection | "wait" | undefined {
    const { clock, reviewSoon } = this.deps;
    // An answer holds only for what `admit` was told.
    const key = [identity.key, hello.incarnation, hello.spectate, identity.account, identity.name].join();
    const visit = this.visits.get(key) ?? { identity, hello, since: clock.now() };
    if (visit.answer === true) return undefined;
    if (visit.answer) return visit.answer;
    this.visits.set(key, visit);
    this.waiters.set(link, { link, hello, visit, remindAt: 0 });
    reviewSoon();
    return "wait";
  }

  /** From a link that it `holds`. */
  receive(link: Link, message: Message): RuleId | undefined {
    const waiter = this.waiters.get(link)!;
    if (message.kind !== "ticket" || waiter.shown) return UNEXPECTED_MESSAGE;
    waiter.shown = message;
    return void this.deps.reviewSoon();
  }

  /** Moves everyone along, and returns those whom `judge` now has an answer for. */
  takeAnswered(now: number): Waiter[] {
    const attended = new Set(Array.from(this.waiters.values(), ({ visit }) => visit));
    for (const [key, visit] of this.visits) {
      const waitedMs = now - visit.since;
      if (visit.isAsked && waitedMs >= ADMIT_TIMEOUT_MS) this.answer(visit, TOO_SLOW);
      else if (!visit.isAsked && waitedMs >= ADMIT_QUEUE_MS) this.answer(visit, BUSY);
      const isPass = visit.answer === true && waitedMs < PASS_KEPT_MS && this.visits.size <= MAX_PASSES;
      const isKept =
        attended.has(visit) || this.calls.has(visit) || (isPass && !this.deps.isInside(visit.identity, visit.hello));
      if (!isKept) this.visits.delete(key);
    }
    const answered: Waiter[] = [];
    for (const waiter of this.waiters.values()) {
      const { link, visit, shown } = waiter;
      if (link.isClosed || visit.answer) {
        this.waiters.delete(link);
        if (!link.isClosed) answered.push(waiter);
      } else if (shown && !visit.isAsked && this.hasRoomFor(visit)) {
        void this.ask(visit, shown.ticket, now);
      } else if (now >= waiter.remindAt) {
        waiter.remindAt = now + REMIND_EVERY_MS;
        this.deps.send(link, { kind: "atDoor" });
      }
    }
    return answered;
  }

  private hasRoomFor({ identity }: Visit): boolean {
    const neighbours = [...this.calls].filter((call) => call.identity.address === identity.address);
    return this.calls.size < MAX_CALLS && neighbours.length < MAX_CALLS_FOR_ADDRESS;
  }

  private async ask(visit: Visit, ticket: string | undefined, now: number): Promise<void> {
    const { identity, hello } = visit;
    const applicant = { name: identity.name, id: identity.account ?? null, ticket, spectator: hello.spectate };
    visit.isAsked = true;
    visit.since = now;
    this.calls.add(visit);
    try {
      // The game's code runs after the present task, never inside it.
      const verdict: unknown = await Promise.resolve(applicant).then(this.deps.admit);
      const reason = typeof verdict === "string" ? verdict : "";
      this.answer(visit, verdict === true || refusal(ticket ? reason.replaceAll(ticket, "…") : reason));
    } catch (error) {
      this.answer(visit, refusal("The game could not check who may enter. Try later."));
      if (now >= this.warnsFrom) {
        this.warnsFrom = now + WARN_EVERY_MS;
        this.deps.platform.warn(`admit threw, so a player was refused.${framesOf(error)}`);
      }
    }
    this.deps.reviewSoon();
  }

  /** The first answer counts. */
  private answer(visit: Visit, answer: Rejection | true): void {
    visit.answer ??= answer;
    this.calls.delete(visit);
  }
}

function refusal(reason: string): Rejection {
  const words = cleanText(reason.slice(0, MAX_BAN_REASON_LENGTH));
  return {
    code: "not-allowed",
    reason: words || "The game did not let you into this match.",
    detail: { case: "not-admitted", words },
  };
}

/** Where it was thrown. The message and the error's other fields may quote the ticket, as those of JSON.parse do. */
function framesOf(error: unknown): string {
  const { stack = "", message } = Object(error);
  const frames = String(stack)
    .replace(message, "")
    .match(/^( +at .*|\S*@\S+:\d+)$/gm);
  return frames ? `\n${frames.join("\n")}` : "";
}
