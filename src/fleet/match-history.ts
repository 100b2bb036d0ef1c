import { messageOf } from "../base/errors.ts";
import type { LeaveReason } from "../game/types.ts";
import { identityOf } from "../lockstep/session/roster.ts";
import type { AuditRecord } from "../lockstep/shared/audit.ts";
import type { ServedMatch } from "../match/server-hooks.ts";
import type { Log } from "../platform/node/log.ts";
import type { History, MatchFolder, MatchRecord, Note } from "./match-folder.ts";
import type { ResultPlayer } from "./result.ts";

/** Notes when a match started, who played in it and how they left. */
export class HistoryKeeper {
  /** By fingerprint. The seats do not say why they were given up. */
  private readonly reasons = new Map<string, LeaveReason>();

  constructor(
    readonly history: History,
    private readonly record: MatchRecord,
    private readonly folder: MatchFolder | undefined,
    private readonly log: Log,
  ) {}

  audited(record: AuditRecord): void {
    if (record.kind === "left" && record.seat !== undefined) this.reasons.set(record.key, record.reason);
  }

  update({ replica }: ServedMatch): void {
    const { history, reasons } = this;
    const { hasGame, roster } = replica.world.session;
    if (!hasGame) return;
    if (history.startedAt === undefined) {
      history.startedAt = Date.now();
      this.note({ startedAt: history.startedAt });
    }
    for (const seat of roster.all.filter(({ played }) => played)) {
      const known = history.players.get(seat.seat);
      // Whoever waited in the queue as an account answers as that account, however they came in.
      const queued = this.record.seats?.players.find(({ key }) => key === seat.fingerprint)?.account;
      const player: ResultPlayer = {
        seat: seat.seat,
        name: seat.name,
        id: queued ?? identityOf(seat).account ?? known?.id ?? null,
        computer: seat.computer,
        left: seat.held ? null : (known?.left ?? reasons.get(seat.fingerprint) ?? "left"),
      };
      if (JSON.stringify(player) === JSON.stringify(known)) continue;
      reasons.delete(seat.fingerprint);
      history.players.set(seat.seat, player);
      this.note({ player });
    }
  }

  /** `connected` are the seats whose players are there now. */
  players(connected: readonly number[]): ResultPlayer[] {
    const players = [...this.history.players.values()].sort((a, b) => a.seat - b.seat);
    const isGone = ({ left, computer, seat }: ResultPlayer): boolean => !left && !computer && !connected.includes(seat);
    return players.map((player) => (isGone(player) ? { ...player, left: "disconnected" } : player));
  }

  note(note: Note): void {
    try {
      this.folder?.note(note);
    } catch (error) {
      this.log.warn(`cannot add to its record (${messageOf(error)}).`);
    }
  }
}
