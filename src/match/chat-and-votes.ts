import { LockstrideError } from "../base/errors.ts";
import { TokenBucket } from "../base/token-bucket.ts";
import { t } from "../game/fields.ts";
import { checkValue } from "../game/values.ts";
import { describe } from "../game/wording.ts";
import type { Request } from "../lockstep/shared/role.ts";
import { mayWaitLonger } from "../lockstep/shared/seat-hold.ts";
import { seatNumber } from "../wire/common-fields.ts";
import { CHAT_BURST, CHAT_PER_SECOND, MAX_CHAT_LENGTH, MAX_LABEL_LENGTH, MAX_PLAYERS } from "../wire/limits.ts";
import type { ConsoleEndpoint } from "./console-endpoint.ts";
import { notAllowed, requireOpen, requireSeat } from "./orders.ts";
import type { RunningMatch } from "./parts.ts";

const ADDRESSEES = t.optional(t.list(seatNumber, MAX_PLAYERS));

/** Chat and votes, checked here so that their sender hears of a refusal. The master checks them again. */
export class ChatAndVotes {
  private readonly chatBudget = new TokenBucket(CHAT_PER_SECOND, CHAT_BURST);
  private readonly votesCast = new Map<string, number>();

  constructor(
    private readonly match: RunningMatch,
    private readonly endpoint: ConsoleEndpoint,
  ) {}

  chat(text: string, seats: readonly number[] | undefined): void {
    const to = checkValue(ADDRESSEES, seats, "The seats to chat to", "invalid-option") as number[] | undefined;
    this.checkLine(text, "The chat line");
    if (text.startsWith("/")) this.endpoint.askInChat(text);
    else this.match.peer.say({ text, to, loadedTurn: this.match.replica.world.session.loadedTurn });
  }

  async console(line: string): Promise<string> {
    this.checkLine(line, "The console line");
    return this.endpoint.ask(line);
  }

  voteKick(seat: number): void {
    const own = requireSeat(this.match, "vote");
    if (this.match.settings.config.house.noVotes) throw notAllowed("This match takes no kick votes.");
    const target = this.match.timeline.session.roster.heldAt(seat);
    if (!target || target.computer || target === own) {
      throw notAllowed(`${describe(seat)} is not the seat of another player. Pick one from match.players.`);
    }
    const isConnected = !this.match.peer.context.presence.isSilent(seat);
    if (isConnected && (target.admin || seat === this.match.peer.context.epochs.current.seat)) {
      throw notAllowed("The host and the admins cannot be voted out while they are connected.").with({
        case: "not-kickable",
      });
    }
    this.vote({ kind: "voteKick", player: target.fingerprint }, `kick ${seat}`);
  }

  waitLonger(seat: number | null): void {
    requireOpen(this.match);
    if (seat === (this.match.peer.context.epochs.current.seat ?? null)) {
      // Only a machine that has lost its master has anything to wait for, and it needs nobody's leave.
      const { peer } = this.match;
      if (peer.role.kind === "electing") peer.vote({ kind: "waitLonger", player: peer.context.epochs.current.master });
      return;
    }
    const own = requireSeat(this.match, "wait for a player");
    const target = this.match.timeline.session.roster.heldAt(seat!);
    if (!target || target.computer || target === own) {
      throw notAllowed(`${describe(seat)} is not the seat of another player. Pick one from match.players.`);
    }
    if (!mayWaitLonger(this.match.settings.config, this.match.timeline.session, own))
      throw notAllowed("Only those who may pause can keep a strict match waiting.");
    this.vote({ kind: "waitLonger", player: target.fingerprint }, `wait ${seat}`);
  }

  voteSkip(label: string): void {
    requireSeat(this.match, "vote");
    checkValue(t.string(MAX_LABEL_LENGTH), label, "The cut-scene's label", "invalid-option");
    this.vote({ kind: "voteSkip", label }, `skip ${label}`);
  }

  private checkLine(text: string, label: string): void {
    requireOpen(this.match);
    checkValue(t.string(MAX_CHAT_LENGTH), text, label, "invalid-option");
    if (this.chatBudget.take(this.match.peer.context.clock.now())) return;
    throw new LockstrideError("queue-full", `Chat is limited to ${CHAT_PER_SECOND} lines a second. Wait a moment.`);
  }

  /** A game may well vote on every frame for as long as a key is held. */
  private vote(request: Request, key: string): void {
    const now = this.match.peer.context.clock.now();
    for (const [cast, at] of this.votesCast) if (now - at > 100) this.votesCast.delete(cast);
    if (this.votesCast.has(key)) return;
    this.votesCast.set(key, now);
    this.match.peer.vote(request);
  }
}
