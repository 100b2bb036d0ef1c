import type { AnyGame } from "../game/types.ts";
import type { AuditRecord } from "../lockstep/shared/audit.ts";
import type { Match } from "../match/match.ts";
import { createLog, type Log, type LogFormat } from "../platform/node/log.ts";
import { nodePlatform } from "../platform/node/platform.ts";

/** Of a reply in the log: `/bans` can be megabytes. */
const MAX_LOGGED_REPLY = 500;

/**
 * A server's messages are whole sentences, so of their fields people are shown only a `cause`. Without a format,
 * warnings go where a match's do and the rest nowhere.
 */
export function serverLog(format: LogFormat | undefined): Log {
  if (format === undefined) {
    const warn = (message: string, { cause }: { cause?: unknown } = {}): void => nodePlatform.warn(message, cause);
    return { info() {}, warn, error: warn };
  }
  const log = createLog({ format });
  const plain =
    (level: keyof Log) =>
    (message: string, { cause }: { cause?: unknown } = {}): void =>
      log[level](message, { cause });
  return format === "json" ? log : { info: plain("info"), warn: plain("warn"), error: plain("error") };
}

export function logRecord(log: Log, record: AuditRecord): void {
  if (record.kind === "command") {
    const { by, line, outcome } = record;
    const reply = record.reply.slice(0, MAX_LOGGED_REPLY);
    const refusal = outcome === "refused" ? ` (refused: ${reply})` : "";
    log.info(`[admin] ${by}: ${line}${refusal}`, { event: "admin", by, line, outcome, reply });
    return;
  }
  const { kind, otherKeys, ...fields } = record;
  const { name, key, address, verified } = record;
  const who = `${verified ? "verified" : "guest"}, key ${key}${address ? `, from ${address}` : ""}`;
  if (record.kind === "refused") {
    log.info(`[refused] ${name} (${who}): ${record.reason}`, { event: "refused", ...fields });
    return;
  }
  const event = { joined: "join", returned: "back", left: "leave" }[record.kind];
  const place = record.seat === undefined ? "spectator" : `seat ${record.seat}`;
  log.info(`[${event}] ${name} (${place}): ${record.kind === "left" ? record.reason : who}`, { event, ...fields });
}

/** What the master's records leave out. */
export function logMatch(log: Log, match: Match<AnyGame>): void {
  const connectedSeats = (): Set<number> => new Set(match.players.flatMap((one) => (one.connected ? [one.seat] : [])));
  let connected = connectedSeats();
  match.on("players", (players) => {
    for (const { name, seat } of players.filter((player) => !player.connected && connected.has(player.seat))) {
      log.info(`[drop] ${name} (seat ${seat})`, { event: "drop", name, seat });
    }
    connected = connectedSeats();
  });
  match.on("chat", ({ name, seat, text, to }) => {
    const whisper = to ? ` (to ${to.length === 1 ? "seat" : "seats"} ${to.join(", ")})` : "";
    log.info(`[chat] ${name || "<server>"}${whisper}: ${text}`, { event: "chat", name, seat, text, to });
  });
  let shown = match.status;
  match.on("status", (status) => {
    // A strict match can start and stop waiting many times a second.
    if (status === "waiting" || status === "closed" || status === shown) return;
    shown = status;
    log.info(`[status] ${status} at tick ${match.tick}`, { event: "status", status, tick: match.tick });
  });
  match.on("desync", ({ tick, seats }) => {
    log.info(`[desync] at tick ${tick}, seats ${seats.join(", ")}`, { event: "desync", tick, seats });
  });
}
