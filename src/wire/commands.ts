// A command is a kind, then bit-packed arguments. A turn is its commands, each behind its author and its length.

import { ByteReader, ByteWriter, NO_BYTES } from "../base/bytes.ts";
import { MalformedError } from "../base/errors.ts";
import { type Shape, t, type ValuesOf } from "../game/fields.ts";
import type { Rulebook } from "../game/rulebook.ts";
import { accountId } from "./account-ids.ts";
import { bulk, counter, fingerprint, playerName, seatNumber, uint8, uint32 } from "./common-fields.ts";
import { decodeValues, encodeValues } from "./fields.ts";
import { MAX_COMMAND_BYTES, MAX_SEAT } from "./limits.ts";

/** Kinds below this are the match's own; the game's follow, in the order of their names. */
export const FIRST_GAME_KIND = 32;
/** No command of its own: an account's id follows, and then a command that is about that account. */
const ACCOUNT_PREFIX = 31;
/** No command of its own: the low 16 bits of a tick follow, and then a command or an input that is meant for it. */
export const TICK_PREFIX = 30;
export const INPUT_KIND = 29;
const ABOUT_ACCOUNTS = ["seat", "amend", "bar"] as const;
const PREFIX_SHAPE = { accountId };

// The position in this table is the kind on the wire and in replays: append, never reorder.
// Speeds, margins and timings are wider than their bounds, so that the rules refuse them by name.
function systemShapes(rules: Rulebook) {
  const profile = t.object(rules.profile);
  const wide = t.int(0, 0xffff);
  const optionalFlag = t.optional(t.bool());
  return {
    pause: {},
    resume: {},
    speed: { speed: uint8 },
    margin: { margin: uint8 },
    profile: { profile },
    ready: { ready: t.bool() },
    options: { options: t.object(rules.options) },
    addComputer: { name: playerName, profile },
    removeComputer: { seat: seatNumber },
    rematch: {},
    seat: {
      fingerprint,
      lasting: t.bool(),
      incarnation: uint32,
      lastSequence: counter,
      name: playerName,
      profile,
      verified: t.bool(),
      admin: t.bool(),
      /** The seat, held or former, that the player takes. Without it they get a new one. */
      claims: t.optional(seatNumber),
    },
    remove: { seat: seatNumber, reason: t.enum(["left", "timed out", "kicked", "banned", "voted out"]) },
    lead: { seat: seatNumber },
    timing: { tickRate: wide, period: wide, lookAhead: wide },
    lookAhead: { lookAhead: wide },
    load: { save: t.optional(wide), world: bulk },
    begin: {},
    inquire: {},
    halt: {},
    playOn: {},
    amend: { seat: seatNumber, name: t.optional(playerName), admin: optionalFlag, verified: optionalFlag },
    reserve: { adminsOnly: t.bool(), onlyAdminsPause: t.bool() },
    idle: { idle: t.bool() },
    /** One of the game's admin commands, from the console: in a seat's name, or else the server's. */
    adminCommand: { seat: t.optional(seatNumber), command: t.bytes(MAX_COMMAND_BYTES) },
    /** `account` is a username, and counts only where no id comes with it. */
    bar: { key: fingerprint, account: t.optional(playerName) },
    /** Takes the number of a player's command that was given up, so that those after it keep theirs. */
    noop: {},
    /** Gives a seat to the player or the spectator with that key. */
    handOver: { seat: seatNumber, fingerprint, name: playerName },
    /** The master no longer hears a seat's player, or does again. */
    silence: { seat: seatNumber, silent: t.bool() },
    /** The master could not save a large state. Every machine tries on this tick, so that all refuse it alike. */
    trial: {},
  };
}

type SystemShapes = ReturnType<typeof systemShapes>;
export type SystemKind = keyof SystemShapes;
export type SystemCommand<Kind extends SystemKind = SystemKind> = {
  [K in Kind]: { readonly kind: K } & ValuesOf<SystemShapes[K]> &
    (K extends (typeof ABOUT_ACCOUNTS)[number] ? { readonly accountId?: string | undefined } : unknown);
}[Kind];

export interface GameCommand {
  readonly kind: "game";
  readonly index: number;
  readonly args: Record<string, unknown>;
}

/** All that a player holds down from now on. */
export interface InputCommand {
  readonly kind: "input";
  readonly args: Record<string, unknown>;
}

/** For the game, as opposed to the session. `tick` is for encoding alone: see `ticksUntil`. */
export type PlayCommand = (GameCommand | InputCommand) & { readonly tick?: number | undefined };

export type Command = SystemCommand | PlayCommand;

export interface TurnEntry {
  /** `null` for the master's own orders, as opposed to those of its player. */
  readonly author: number | null;
  readonly bytes: Uint8Array;
}

export class CommandCodec {
  private readonly shapes: SystemShapes;
  private readonly kinds: SystemKind[];

  constructor(private readonly rules: Rulebook) {
    this.shapes = systemShapes(rules);
    this.kinds = Object.keys(this.shapes) as SystemKind[];
  }

  encode(command: Command): Uint8Array {
    const out = new ByteWriter();
    if (command.kind === "game" || command.kind === "input") {
      const code = command.kind === "game" ? FIRST_GAME_KIND + command.index : INPUT_KIND;
      if (command.tick !== undefined) out.varint(TICK_PREFIX).u16(command.tick & 0xffff);
      return out
        .varint(code)
        .bytes(encodeValues(this.argsOf(code), command.args))
        .finish();
    }
    if ("accountId" in command && command.accountId !== undefined) {
      out.varint(ACCOUNT_PREFIX).block(encodeValues(PREFIX_SHAPE, { accountId: command.accountId }));
    }
    out.varint(this.kinds.indexOf(command.kind));
    return out.bytes(encodeValues(this.shapes[command.kind], command as never)).finish();
  }

  decode(bytes: Uint8Array): Command {
    const input = new ByteReader(bytes);
    let code = input.varint();
    if (isGameCommand(bytes)) {
      if (code === TICK_PREFIX) {
        input.u16();
        code = input.varint();
      }
      const args = decodeValues(this.argsOf(code), input.rest());
      return code === INPUT_KIND ? { kind: "input", args } : { kind: "game", index: code - FIRST_GAME_KIND, args };
    }
    const prefix = code === ACCOUNT_PREFIX ? decodeValues(PREFIX_SHAPE, input.block()) : undefined;
    if (prefix) code = input.varint();
    const kind = this.kinds[code];
    if (prefix && !ABOUT_ACCOUNTS.some((it) => it === kind)) throw new MalformedError("that command names no account");
    if (kind) return { kind, ...decodeValues(this.shapes[kind], input.rest()), ...prefix } as SystemCommand;
    throw unknownKind(code);
  }

  tryDecode(bytes: Uint8Array): Command | undefined {
    try {
      return this.decode(bytes);
    } catch (error) {
      if (error instanceof MalformedError) return undefined;
      throw error;
    }
  }

  /** As the game's code would name it. */
  describe(bytes: Uint8Array): { name: string; args: unknown } {
    const command = this.decode(bytes);
    if (command.kind === "game") return { name: this.rules.commands[command.index]!.name, args: command.args };
    if (command.kind === "input") return { name: "input", args: command.args };
    const { kind, ...args } = command;
    return { name: kind, args };
  }

  isTurn(turn: Uint8Array): boolean {
    try {
      this.checkTurn(turn);
      return true;
    } catch (error) {
      if (error instanceof MalformedError) return false;
      throw error;
    }
  }

  /** Throws `MalformedError` unless every command of the turn decodes. */
  checkTurn(turn: Uint8Array): void {
    for (const { author, bytes } of decodeTurn(turn)) {
      if (author !== null && bytes.length > MAX_COMMAND_BYTES) throw new MalformedError("a command is too long");
      this.decode(bytes);
    }
  }

  private argsOf(code: number): Shape {
    const shape = code === INPUT_KIND ? this.rules.input : this.rules.commands[code - FIRST_GAME_KIND]?.args;
    if (!shape) throw unknownKind(code);
    return shape;
  }
}

function unknownKind(code: number): MalformedError {
  return new MalformedError(`there is no command of kind ${code}`);
}

/** Whether it is a `PlayCommand`, if it decodes. */
export function isGameCommand(bytes: Uint8Array): boolean {
  const code = new ByteReader(bytes).varint();
  return code >= INPUT_KIND && code !== ACCOUNT_PREFIX;
}

/** How many ticks after `tick` is the one that a command names. Below 0 if it is late, and 0 if it names none. */
export function ticksUntil(bytes: Uint8Array, tick: number): number {
  const input = new ByteReader(bytes);
  return input.varint() === TICK_PREFIX ? ((input.u16() - tick) << 16) >> 16 : 0;
}

export function encodeTurn(entries: readonly TurnEntry[]): Uint8Array {
  // Most turns are empty, and the log keeps thousands.
  if (entries.length === 0) return NO_BYTES;
  const out = new ByteWriter();
  for (const { author, bytes } of entries) out.varint(author === null ? 0 : author + 1).block(bytes);
  return out.finish();
}

export function decodeTurn(turn: Uint8Array): TurnEntry[] {
  const input = new ByteReader(turn);
  const entries: TurnEntry[] = [];
  while (input.remaining > 0) {
    const author = input.varint(MAX_SEAT + 1);
    entries.push({ author: author === 0 ? null : author - 1, bytes: input.block() });
  }
  return entries;
}
