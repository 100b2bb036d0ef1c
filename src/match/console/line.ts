import { LockstrideError, messageOf } from "../../base/errors.ts";
import { cleanText } from "../../base/text.ts";
import type { AnyGame } from "../../game/types.ts";
import type { Member } from "../../lockstep/master/member.ts";
import type { Announcer } from "../announcer.ts";
import type { Match } from "../match.ts";
import type { Wiring } from "../wiring.ts";
import type { CommandTable } from "./request.ts";
import type { runLine } from "./run.ts";

/** Long enough for the master to save a huge world. */
const REPLY_TIMEOUT_MS = 30_000;

/** One machine's end of the console: takes its player's lines to the master, and on the master runs everyone's. */
export class ConsoleLine {
  private readonly waiting = new Map<number, (reply: string | LockstrideError) => void>();
  private lastId = 0;
  private commands: CommandTable = {};
  private runLine!: typeof runLine;

  constructor(
    private readonly announcer: Announcer,
    private readonly match: Match<AnyGame>,
    private readonly wiring: Wiring,
  ) {
    announcer.machine.answer = (member, line) => this.run(line, member).catch(messageOf);
    announcer.onReply = ({ id, text }) => this.waiting.get(id)?.(text.split("\n").map(cleanText).join("\n"));
    announcer.on("closed", (_reason, error) => {
      for (const settle of [...this.waiting.values()]) settle(error);
    });
  }

  /** Gives it the master's end, before this machine may lead. */
  equip(run: typeof runLine, commandsFor: (announcer: Announcer) => CommandTable): void {
    this.runLine = run;
    this.add(commandsFor(this.announcer));
  }

  /** Adds commands, or replaces those of the same names. */
  add(commands: CommandTable): void {
    this.commands = { ...this.commands, ...commands };
  }

  ask(line: string): Promise<string> {
    const { machine } = this.announcer;
    if (machine.master) return this.operate(line, "match.console").catch(messageOf);
    return new Promise((resolve, reject) => {
      const id = ++this.lastId;
      // Unlike chat it does not wait for a connection: a kick or a load that ran a minute late would surprise.
      if (!machine.role.request({ kind: "console", id, line })) {
        throw new LockstrideError("unreachable", "There is no connection to the host. Try again once it is back.");
      }
      const settle = (reply: string | LockstrideError) => {
        cancel();
        this.waiting.delete(id);
        if (typeof reply === "string") resolve(reply);
        else reject(reply);
      };
      const cancel = machine.platform.setTimer(REPLY_TIMEOUT_MS, () =>
        settle(new LockstrideError("timed-out", "The host did not answer. The command may or may not have run.")),
      );
      this.waiting.set(id, settle);
    });
  }

  askInChat(line: string): void {
    const { listeners, machine } = this.announcer;
    void this.ask(line)
      .catch(messageOf)
      .then((reply) => {
        const to = machine.seat ? [machine.seat.seat] : [];
        for (const text of reply.split("\n")) if (text) listeners.add("chat", { seat: null, name: "", text, to });
        machine.flush();
      });
  }

  /** For the master's own player, and for a dedicated server's operator. */
  operate(line: string, door: string): Promise<string> {
    return this.run(line, undefined, door);
  }

  private run(line: string, member: Member | undefined, door?: string): Promise<string> {
    const { announcer, match, wiring } = this;
    return this.runLine(
      line,
      { machine: announcer.machine, networking: announcer.networking, match, wiring, member, door },
      this.commands,
    );
  }
}
