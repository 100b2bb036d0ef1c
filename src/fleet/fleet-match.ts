import { hexToBytes } from "@noble/hashes/utils.js";
import { messageOf } from "../base/errors.ts";
import type { Web } from "../base/web.ts";
import { inviteCodeOf } from "../connect/invite-code.ts";
import type { OperatorConsole } from "../console/hooks.ts";
import type { AnyGame } from "../game/types.ts";
import { AccessLists } from "../lockstep/shared/access-lists.ts";
import type { AuditRecord } from "../lockstep/shared/audit.ts";
import type { PackedContent } from "../lockstep/shared/content.ts";
import { hostMatch } from "../match/host.ts";
import { LiveMatch } from "../match/live-match.ts";
import type { Match } from "../match/match.ts";
import { ARRIVAL_MS, listsReserving, startWhenArrived } from "../match/reserved-start.ts";
import type { ServedMatch, ServerHooks } from "../match/server-hooks.ts";
import type { Log } from "../platform/node/log.ts";
import { logMatch, logRecord } from "../server/logs.ts";
import { resumeMatch } from "../server/store/resume.ts";
import { hintOf } from "../wire/datagrams.ts";
import { webForKey } from "./activity.ts";
import type { DiskWatch } from "./disk-watch.ts";
import { clearFolder, type HandOverDeps, handOver } from "./hand-over.ts";
import type { History, MatchFolder, MatchRecord } from "./match-folder.ts";
import { HistoryKeeper } from "./match-history.ts";
import { hostOptionsOf, platformOf } from "./match-hosting.ts";
import { MatchJournal } from "./match-journal.ts";
import { MatchMeter } from "./match-meter.ts";
import type { FleetSettings } from "./options.ts";
import { type Recovered, recover } from "./recover.ts";
import type { KeptResult, MatchResult } from "./result.ts";
import type { SharedPort } from "./shared-port.ts";
import { watched } from "./watchdog.ts";

const REVIEW_EVERY_MS = 1000;
/** How long players may stay in a match that has finished, to see the result and chat. */
const LINGER_MS = 30_000;
/** After the last player of a queue's match has left, the rules get this long to name a winner. */
const LAST_TICKS_MS = 1500;

type Ending = MatchResult<AnyGame>["ending"];

/** What the matches of a fleet share. */
export interface MatchDeps extends HandOverDeps {
  readonly settings: FleetSettings;
  readonly content: PackedContent;
  readonly port: SharedPort;
  readonly web: Web;
  readonly disk: DiskWatch;
  audited(record: AuditRecord): void;
  /** Nothing for a match that never started. */
  ended(ending: Ending | undefined): void;
}

/** One match of a fleet, from its placement to its result. */
export class FleetMatch {
  readonly id: string;
  readonly invite: string;
  readonly meter: MatchMeter;
  /** Resolves once nothing is left of it. */
  readonly gone: Promise<void>;
  match: Match<AnyGame> | undefined;
  console: OperatorConsole | undefined;
  journal: MatchJournal | undefined;
  private readonly log: Log;
  private readonly keeper: HistoryKeeper;
  private served: ServedMatch | undefined;
  private opening: Promise<unknown> = Promise.resolve();
  private reporting: Promise<void> | undefined;
  private reportedAt = 0;
  private attendedAt = performance.now();
  /** The match is paused because nobody is connected. */
  private isHeld = false;
  private wasPaused = false;
  private reviews: NodeJS.Timeout | undefined;
  private close!: () => void;

  constructor(
    private readonly deps: MatchDeps,
    readonly record: MatchRecord,
    private readonly folder: MatchFolder | undefined,
    history: History = { startedAt: undefined, players: new Map() },
  ) {
    this.id = record.holder;
    this.invite = inviteCodeOf(hexToBytes(record.secret));
    this.log = logOf(deps.log, this.id);
    this.keeper = new HistoryKeeper(history, record, folder, this.log);
    this.meter = new MatchMeter(hintOf(this.id), deps.settings, (error) => this.fail(error));
    this.gone = new Promise<void>((resolve) => (this.close = resolve))
      .then(() => this.clearAway())
      .catch((error) => this.log.error(messageOf(error)));
  }

  /** Resolves once it runs. One that cannot has ended by the time this rejects. */
  start(how: "new" | "resumed"): Promise<void> {
    const opening = this.open(how);
    this.opening = opening.catch((error) => this.fail(error));
    return opening;
  }

  /** A match that has finished keeps that ending. */
  end(ending: Ending, reason: string): void {
    this.report(ending, reason);
    this.close();
  }

  private fail(error: unknown): void {
    if (!this.reporting) this.log.error(`failed: ${messageOf(error)}`, { event: "failed", cause: Object(error).cause });
    this.end("failed", messageOf(error));
  }

  private async open(how: "new" | "resumed"): Promise<void> {
    const { deps, folder, record } = this;
    const recovered = how === "resumed" ? this.rerun(await folder!.readJournal()) : undefined;
    if (!recovered) {
      await folder?.create(record).catch((error) => {
        deps.disk.failed(error);
        throw error;
      });
    }
    const socket = deps.port.open(this.id);
    const platform = platformOf(
      socket,
      webForKey(record.key, deps.web, deps.settings.coordinator),
      this.meter,
      this.log,
    );
    const hosting = hostMatch(
      deps.settings.game,
      hostOptionsOf(deps.settings, record, folder?.path),
      platform,
      this.hooks(recovered),
    );
    const match = await hosting
      .finally(() => recovered?.rerun.world.free())
      .catch(async (error) => {
        await socket.close();
        throw error;
      });
    this.match = match;
    this.wasPaused = this.served!.timeline.session.controls.paused;
    this.isHeld = this.wasPaused && !this.keeper.history.isPausedByOrder;
    logMatch(this.log, match);
    for (const event of ["players", "status"] as const) match.on(event, () => this.follow());
    match.on("closed", (_, error) =>
      error.code === "closed" && !error.cause ? this.end("stopped", error.message) : this.fail(error),
    );
    if (record.seats && match.status === "lobby") startWhenArrived(match, LiveMatch.partsOf(match), record.seats.terms);
    // Each in its own part of the second, so that a restart's matches do not all measure at once.
    this.reviewIn(REVIEW_EVERY_MS * (1 + Math.random()));
    this.log.info(`${recovered ? "goes on" : "is set up"} with the invite code ${this.invite}`, {
      event: "match",
      queue: record.seats?.queue,
    });
    if (this.served!.peer.closedBy) throw this.served!.peer.closedBy;
    this.follow();
    // New players need the coordinator's key to be verified. The match itself can do without, and registers when it can.
    const contact = recovered ? undefined : this.served!.networking.publisher!.firstContact(deps.settings.coordinator);
    await Promise.all([this.journal?.writing, contact?.catch((error) => this.log.warn(messageOf(error)))]);
  }

  /** Rules that loop for ever, or use up the memory, do so again on their journal. That must not stop every start. */
  private rerun(journal: Uint8Array | undefined): Recovered {
    const { deps, keeper, record } = this;
    if (keeper.history.diedRerunning) throw new Error("Its server died while it ran this match again after a crash.");
    keeper.note({ isRerunning: true });
    const recovered = watched(hintOf(this.id), () => recover(deps, record, journal));
    keeper.note({ isRerunning: false });
    return recovered;
  }

  private hooks(recovered: Recovered | undefined): ServerHooks {
    const { deps, folder, log, record } = this;
    const session = recovered?.rerun.world.session;
    const keys = record.seats?.players
      .map(({ key }) => key)
      .filter((key) => !session?.hasGame || session.roster.of(key));
    const lists = new AccessLists(this.keeper.history.lists ?? (keys && listsReserving(keys)));
    lists.keep = async () => this.keeper.note({ lists: lists.data });
    return {
      lists,
      successorSecret: hexToBytes(record.secret),
      reserved: keys && listsReserving(keys),
      house: { pausesWhenEmpty: !record.seats, noVotes: record.seats !== undefined },
      content: () => recovered?.content ?? deps.content,
      resume: (config, batched) => resumeMatch({ recovered }, config, batched),
      journal: folder && { sealed: (turn, seatsChange) => this.journal?.sealed(turn, seatsChange) },
      quit: () => this.end("stopped", "An operator ended it."),
      record: (entry) => {
        logRecord(log, entry);
        this.keeper.audited(entry);
        deps.audited(entry);
      },
      attach: (served, operator) => {
        this.served = served;
        this.console = operator;
        this.journal = folder && new MatchJournal(served, folder.journalPath, log);
      },
    };
  }

  /** After each change of seats or status. */
  private follow(): void {
    const [match, served] = [this.match!, this.served!];
    if (this.reporting || match.status === "closed") return;
    this.keeper.update(served);
    if (match.status === "ended") return void this.report("finished", null);
    const { paused } = served.timeline.session.controls;
    // After a restart, the players' return must end a hold, but not a pause that somebody asked for.
    if (paused !== this.wasPaused) this.keeper.note({ isPausedByOrder: paused && !this.isHeld });
    this.wasPaused = paused;
    // Seats must not run out while nobody is there, or an outage of the fleet would pick a winner by the order of seats.
    const humans = match.players.filter(({ computer }) => !computer);
    const isDeserted = humans.length > 0 && !humans.some(({ connected }) => connected);
    if (match.status === "lobby" || isDeserted === this.isHeld) return;
    if (isDeserted && paused) return;
    this.isHeld = isDeserted;
    if (isDeserted) match.pause();
    else match.resume();
  }

  private reviewIn(delayMs: number): void {
    this.reviews = setTimeout(() => {
      this.reviewIn(REVIEW_EVERY_MS);
      // Measuring the state runs the game's own code for saving.
      try {
        this.review();
      } catch (error) {
        this.fail(error);
      }
    }, delayMs);
  }

  private review(): void {
    const { emptySeconds, maxMatchMinutes } = this.deps.settings;
    const [match, served] = [this.match!, this.served!];
    const now = performance.now();
    const members = served.peer.master?.parts.members.all ?? [];
    const humans = match.players.filter(({ computer }) => !computer);
    const isAttended = humans.some(({ connected }) => connected) || members.some(({ stage }) => stage !== "active");
    if (this.reporting) {
      if (!isAttended || now - this.reportedAt > LINGER_MS) this.close();
      return;
    }
    if (isAttended) this.attendedAt = now;
    const isQueued = this.record.seats !== undefined;
    let patienceMs = 1000 * emptySeconds;
    if (isQueued && match.status === "lobby") patienceMs = ARRIVAL_MS.loading;
    else if (isQueued && humans.length === 0) patienceMs = LAST_TICKS_MS;
    else if (served.timeline.session.roster.nextSeat === 0) patienceMs = ARRIVAL_MS.linking;
    this.journal?.maintain();
    const excess = this.meter.review(served);
    if (excess) this.fail(new Error(excess));
    else if (now - this.attendedAt > patienceMs) this.end("abandoned", "Its players left, or did not come back.");
    else if (Date.now() - this.record.createdAt > 60_000 * maxMatchMinutes) {
      this.end("stopped", `It ran for more than ${maxMatchMinutes} minutes (maxMatchMinutes).`);
    }
  }

  /** Only the first call counts. */
  private report(ending: Ending, reason: string | null): void {
    if (this.reporting) return;
    const { deps, keeper, match, record, served } = this;
    if (served) keeper.update(served);
    const connected = match?.players.flatMap(({ connected, seat }) => (connected ? seat : [])) ?? [];
    const { startedAt, players } = keeper.history;
    const wasPlayed = startedAt !== undefined && [...players.values()].some(({ computer }) => !computer);
    const result: MatchResult<AnyGame> = {
      id: this.id,
      game: record.game,
      version: record.version,
      queue: record.seats?.queue ?? null,
      key: record.key ?? null,
      invite: this.invite,
      ...(ending === "finished" ? { ending, reason, result: match!.result ?? null } : { ending, reason, result: null }),
      tick: match?.tick ?? 0,
      startedAt: new Date(startedAt ?? 0).toISOString(),
      endedAt: new Date().toISOString(),
      players: keeper.players(connected),
      replay: null,
    };
    // Its key is free for a new match at once, though players may stay.
    served?.settings.amend({
      listing: { ...served.settings.config.listing, successorSecret: undefined, invite: this.invite },
    });
    served?.networking.seatsChanged();
    this.log.info(wasPlayed ? `${ending} at tick ${result.tick}` : "was called off", {
      event: "ended",
      ending,
      reason,
    });
    deps.ended(wasPlayed ? ending : undefined);
    this.reportedAt = performance.now();
    const kept = wasPlayed ? deps.results.pack(result) : undefined;
    // At once, since the players may be gone before the result is in its outbox, and a restart would then tell it otherwise.
    if (kept) keeper.note({ ended: kept });
    this.reporting = this.keep(kept).catch((error) => this.log.error(messageOf(error)));
  }

  private async keep(kept: KeptResult | undefined): Promise<void> {
    await this.opening;
    const { deps, folder, log, match, record } = this;
    try {
      // Either waits until all that was recorded is in the file.
      if (kept?.data.ending !== "finished") await match?.leave();
      else if (folder && match?.status !== "closed") await match?.replay();
      await this.journal?.close();
    } finally {
      await handOver({ ...deps, log }, record, folder, kept);
    }
  }

  private async clearAway(): Promise<void> {
    await this.opening;
    clearTimeout(this.reviews);
    await this.reporting;
    await this.match?.leave();
    if (this.folder) await clearFolder(this.deps, this.folder);
    this.served?.replica.world.free();
  }
}

function logOf(log: Log, id: string): Log {
  const at =
    (level: keyof Log) =>
    (message: string, fields?: object): void =>
      log[level](`match ${id.slice(0, 8)} ${message}`, { match: id, ...fields });
  return { info: at("info"), warn: at("warn"), error: at("error") };
}
