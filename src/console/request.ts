// What every console command is given, and the few things that several of them do.

import { LockstrideError } from "../base/errors.ts";
import type { Member } from "../lockstep/master/member.ts";
import type { MasterParts } from "../lockstep/master/parts.ts";
import type { Peer } from "../lockstep/peer.ts";
import type { Networking } from "../online/networking.ts";
import type { SystemCommand } from "../wire/commands.ts";
import type { ConsoleHooks } from "./hooks.ts";
import type { Words } from "./words.ts";

/** A strict match that waits for a silent player seals nothing, and the console must answer all the same. */
const ORDER_TIMEOUT_MS = 2000;

/** The part of `Match` that commands use. */
export interface SaveableMatch {
  readonly tick: number;
  save(number?: number): Promise<Uint8Array>;
  load(number: number): Promise<void>;
}

export interface CommandContext {
  readonly peer: Pick<Peer, "call" | "close" | "closedBy" | "fail" | "master">;
  readonly networking: Networking;
  readonly match: SaveableMatch;
  readonly hooks: ConsoleHooks;
  /** Who asks. Absent for the master's own player or operator, who has a `source` instead. */
  readonly member: Member | undefined;
  readonly source: string | undefined;
}

export interface Request extends CommandContext {
  readonly master: MasterParts;
  readonly isAdmin: boolean;
  /** What follows the command's name. */
  readonly words: Words;
}

/** Who may give a command. The name of a control stands for every player, and for admins alone while it is set. */
export type Access = "anyone" | "admins" | "adminsOnly" | "onlyAdminsPause";

export interface ConsoleCommand {
  /** What follows the name, for `/help` and for errors. */
  readonly usage?: string;
  readonly help: string;
  readonly aliases?: readonly string[];
  readonly access: Access;
  /** Without words it only shows something, which anyone may see. */
  readonly showsWhenBare?: true;
  /** Its words may hold a secret, and this is what the log gets instead. */
  redact?(request: Request): string;
  /** Resolves to the reply. Throws a `LockstrideError` to refuse. */
  run(request: Request): string | Promise<string>;
}

export type CommandTable = Readonly<Record<string, ConsoleCommand>>;

/** A command that has waited for something may find another peer leading. */
export function isStillLeading({ master, peer }: Request): boolean {
  return peer.master?.parts === master && !peer.closedBy;
}

export function refusal(message: string): LockstrideError {
  return new LockstrideError("not-allowed", message);
}

/** Seals a command, and resolves to `done` once it has run, so that the reply is true when it is read. */
export function order({ master }: Request, command: SystemCommand, done: string): Promise<string> {
  return new Promise((resolve, reject) => {
    const cancel = master.platform.setTimer(ORDER_TIMEOUT_MS, () =>
      resolve("That takes effect when the match goes on. It is waiting for a player."),
    );
    master.sequencer.order(command, (reason) => {
      cancel();
      if (reason === undefined) resolve(done);
      else reject(refusal(`Refused: ${reason}`));
    });
  });
}

/** The most lines that a reply lists. */
export const MAX_LISTED = 500;

export function listing(title: string, lines: readonly string[]): string {
  return [`${title} (${lines.length})${lines.length > 0 ? ":" : ""}`, ...lines.map((line) => `  ${line}`)].join("\n");
}
