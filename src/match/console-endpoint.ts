import { LockstrideError, messageOf } from "../base/errors.ts";
import { cleanText } from "../base/text.ts";
import type { CommandTable } from "../console/request.ts";
import type { runLine } from "../console/run.ts";
import type { AnyGame } from "../game/types.ts";
import type { Member } from "../lockstep/master/member.ts";
import type { Match } from "./match.ts";
import type { RunningMatch } from "./parts.ts";
import type { ServerHooks } from "./server-hooks.ts";

/** Long enough for the master to save a huge world. */
const REPLY_TIMEOUT_MS = 30_000;

/** One peer's end of the console: takes its player's lines to the master, and on the master runs everyone's. */
export class ConsoleEndpoint {
  private readonly waiting = new Map<number, (reply: string | LockstrideError) => void>();
  private lastId = 0;
  private commands: CommandTable = {};
  private runLine: typeof runLine | undefined;

  constructor(
    private readonly parts: RunningMatch,
    private readonly match: Match<AnyGame>,
    private readonly hooks: ServerHooks,
  ) {
    const { listeners, signals } = parts.events;
    signals.on("reply", ({ id, text }) => this.waiting.get(id)?.(text.split("\n").map(cleanText).join("\n")));
    signals.on("asked", (link, line, reply) => {
      const member = parts.peer.master?.parts.members.at(link);
      // A command is like a call by the game, so it does not run in the middle of the peer's work.
      if (member) listeners.enqueue(() => void this.run(line, member).catch(messageOf).then(reply));
    });
    listeners.on("closed", (_reason, error) => {
      for (const settle of [...this.waiting.values()]) settle(error);
    });
  }

  /** Gives it the master's end, before this peer may lead. */
  equip(run: typeof runLine, commands: CommandTable): void {
    this.runLine = run;
    this.add(commands);
  }

  /** Adds commands, or replaces those of the same names. */
  add(commands: CommandTable): void {
    this.commands = { ...this.commands, ...commands };
  }

  ask(line: string): Promise<string> {
    const { peer } = this.parts;
    if (peer.master) return this.operate(line, "match.console").catch(messageOf);
    return new Promise((resolve, reject) => {
      const id = ++this.lastId;
      // Unlike chat it does not wait for a connection: a kick or a load that ran a minute late would surprise.
      if (!peer.call(() => peer.role.request?.({ kind: "console", id, line }))) {
        throw new LockstrideError("unreachable", "There is no connection to the host. Try again once it is back.");
      }
      const settle = (reply: string | LockstrideError) => {
        cancel();
        this.waiting.delete(id);
        if (typeof reply === "string") resolve(reply);
        else reject(reply);
      };
      const cancel = peer.context.platform.setTimer(REPLY_TIMEOUT_MS, () =>
        settle(new LockstrideError("timed-out", "The host did not answer. The command may or may not have run.")),
      );
      this.waiting.set(id, settle);
    });
  }

  askInChat(line: string): void {
    const { events, timeline } = this.parts;
    void this.ask(line)
      .catch(messageOf)
      .then((reply) => {
        const to = timeline.ownSeat ? [timeline.ownSeat.seat] : [];
        for (const text of reply.split("\n"))
          if (text) events.listeners.add("chat", { seat: null, name: "", text, to });
        events.deliver();
      });
  }

  /** For the master's own player, and for a dedicated server's operator. */
  operate(line: string, source: string): Promise<string> {
    return this.run(line, undefined, source);
  }

  private async run(line: string, member: Member | undefined, source?: string): Promise<string> {
    const { hooks, match } = this;
    const { networking, peer } = this.parts;
    if (!this.runLine) throw new LockstrideError("not-allowed", "This machine does not lead the match.");
    return this.runLine(line, { peer, networking, match, hooks, member, source }, this.commands);
  }
}
