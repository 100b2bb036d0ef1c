import { LockstrideError, messageOf } from "../base/errors.ts";
import { cleanText } from "../base/text.ts";
import type { CommandTable } from "../console/request.ts";
import type { runLine } from "../console/run.ts";
import type { AnyGame } from "../game/types.ts";
import type { Member } from "../lockstep/master/member.ts";
import type { EventDispatcher } from "./event-dispatcher.ts";
import type { Match } from "./match.ts";
import type { ServerHooks } from "./server-hooks.ts";

/** Long enough for the master to save a huge world. */
const REPLY_TIMEOUT_MS = 30_000;

/** One machine's end of the console: takes its player's lines to the master, and on the master runs everyone's. */
export class ConsoleEndpoint {
  private readonly waiting = new Map<number, (reply: string | LockstrideError) => void>();
  private lastId = 0;
  private commands: CommandTable = {};
  private runLine!: typeof runLine;

  constructor(
    private readonly dispatcher: EventDispatcher,
    private readonly match: Match<AnyGame>,
    private readonly hooks: ServerHooks,
  ) {
    dispatcher.machine.answer = (member, line) => this.run(line, member).catch(messageOf);
    dispatcher.onReply = ({ id, text }) => this.waiting.get(id)?.(text.split("\n").map(cleanText).join("\n"));
    dispatcher.on("closed", (_reason, error) => {
      for (const settle of [...this.waiting.values()]) settle(error);
    });
  }

  /** Gives it the master's end, before this machine may lead. */
  equip(run: typeof runLine, commandsFor: (dispatcher: EventDispatcher) => CommandTable): void {
    this.runLine = run;
    this.add(commandsFor(this.dispatcher));
  }

  /** Adds commands, or replaces those of the same names. */
  add(commands: CommandTable): void {
    this.commands = { ...this.commands, ...commands };
  }

  ask(line: string): Promise<string> {
    const { machine } = this.dispatcher;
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
    const { listeners, machine } = this.dispatcher;
    void this.ask(line)
      .catch(messageOf)
      .then((reply) => {
        const to = machine.seat ? [machine.seat.seat] : [];
        for (const text of reply.split("\n")) if (text) listeners.add("chat", { seat: null, name: "", text, to });
        machine.flush();
      });
  }

  /** For the master's own player, and for a dedicated server's operator. */
  operate(line: string, source: string): Promise<string> {
    return this.run(line, undefined, source);
  }

  private run(line: string, member: Member | undefined, source?: string): Promise<string> {
    const { dispatcher, match, hooks } = this;
    return this.runLine(
      line,
      { machine: dispatcher.machine, networking: dispatcher.networking, match, hooks, member, source },
      this.commands,
    );
  }
}
