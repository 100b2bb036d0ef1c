import { randomBytes } from "node:crypto";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { formatAddress } from "../base/address.ts";
import { LockstrideError, messageOf } from "../base/errors.ts";
import { dispatch, HttpError } from "../coordinator/http.ts";
import { Listener } from "../coordinator/listener.ts";
import { specificHost } from "../coordinator/relays/announcement.ts";
import { fingerprintOf, keysFromIdentity } from "../link/keys.ts";
import { ownContent } from "../match/content.ts";
import type { Log } from "../platform/node/log.ts";
import { Metrics } from "../platform/node/metrics.ts";
import { fileStorage, removeUnfinished } from "../platform/node/storage.ts";
import { MAX_MESSAGE_BYTES } from "../platform/node/websocket-peers.ts";
import { requireWritable, unusable } from "../server/data-folder.ts";
import { serverLog } from "../server/logs.ts";
import type { OpenPort } from "../server/ports.ts";
import { openRcon } from "../server/rcon/listener.ts";
import { lockFolder } from "../server/store/lock.ts";
import type { FleetAddress } from "../wire/coordinator.ts";
import { type FromFleet, MAX_OFFERS, type ToFleet } from "../wire/fleet-socket.ts";
import { MAX_REASON_LENGTH } from "../wire/limits.ts";
import { createFleetApi } from "./api.ts";
import { runFleetLine } from "./console.ts";
import { CoordinatorLink, type Placed } from "./coordinator-link.ts";
import { DiskWatch } from "./disk-watch.ts";
import { FleetMatch, type MatchDeps } from "./fleet-match.ts";
import { findMatches } from "./found-matches.ts";
import { clearFolder, handOver } from "./hand-over.ts";
import { ProcessLoad } from "./load.ts";
import { MatchFolder } from "./match-folder.ts";
import type { FleetSettings } from "./options.ts";
import { scenarioOf } from "./recover.ts";
import { REPLAYS_PATH, ReplayArchive } from "./replay-archive.ts";
import { Results } from "./results.ts";
import { SharedPort } from "./shared-port.ts";
import { measureFleet } from "./telemetry.ts";
import type { FleetView } from "./view.ts";

/** At the end, how long results get to reach their receivers. */
const LAST_DELIVERY_MS = 5000;
const DRAIN_POLL_MS = 100;

/** A fleet's parts, from their start to their end. */
export class RunningFleet implements FleetView {
  readonly log: Log;
  readonly matches = new Map<string, FleetMatch>();
  readonly port: SharedPort = new SharedPort(() => this.listener);
  readonly listener: Listener;
  readonly link: CoordinatorLink;
  readonly results: Results;
  readonly archive: ReplayArchive | undefined;
  readonly load = new ProcessLoad(() => this.link.announce());
  /** Resolves once everything is closed. */
  readonly ended: Promise<void>;
  rcon: OpenPort | undefined;
  metricsPort: number | undefined;
  /** When the running matches will be ended, once it drains. */
  deadline: number | undefined;
  private readonly dataDir: string | undefined;
  private readonly disk: DiskWatch;
  private readonly scenario: number;
  /** By fingerprint, the identities of the matches that it would set up next. */
  private readonly offers = new Map<string, string>();
  private readonly closers: (() => unknown)[] = [];
  private matchDeps!: MatchDeps;
  private answer: ReturnType<typeof createFleetApi> | undefined;
  private beginEnd!: () => void;

  private constructor(readonly settings: FleetSettings) {
    const log = serverLog(settings.logFormat);
    this.log = log;
    this.dataDir = settings.dataDir && resolve(settings.dataDir);
    this.disk = new DiskWatch(this.dataDir);
    this.scenario = scenarioOf(settings.rules);
    this.results = new Results(settings, this.dataDir === undefined ? undefined : fileStorage(this.dataDir), log);
    this.archive =
      this.dataDir === undefined ? undefined : new ReplayArchive(this.dataDir, settings.replayMegabytes * 2 ** 20);
    this.link = new CoordinatorLink({ ...settings, log, status: () => this.status(), place: (it) => this.place(it) });
    this.listener = new Listener(settings, {
      log,
      datagram: (bytes, from) => this.port.receive(bytes, from),
      request: (request) => {
        if (this.answer) return dispatch(this.answer, request);
        throw new HttpError(503, "unavailable", "The fleet is starting.", { "retry-after": "1" });
      },
      webSockets: {
        "": { maxMessageBytes: MAX_MESSAGE_BYTES, accept: (webSocket, host) => this.port.accept(webSocket, host) },
      },
    });
    this.ended = new Promise<void>((resolve) => (this.beginEnd = resolve)).then(() => this.end());
  }

  /** `isLocked` if the caller has locked the data folder. */
  static async start(settings: FleetSettings, isLocked = false): Promise<RunningFleet> {
    const fleet = new RunningFleet(settings);
    await fleet.open(isLocked).catch(async (error) => {
      await fleet.release();
      throw error;
    });
    return fleet;
  }

  get objection(): string | undefined {
    const matches = [...this.matches.values()];
    if (this.deadline !== undefined) return "it is draining";
    if (matches.length >= this.settings.maxMatches) return `it has its ${this.settings.maxMatches} matches`;
    if (this.results.outboxes.some(({ isFull }) => isFull)) return "too many results wait to be delivered";
    const playing = matches.filter(({ match }) => match?.tick);
    const typicalLoad = playing.reduce((sum, { meter }) => sum + meter.load, 0) / Math.max(1, playing.length);
    return this.diskFault ?? this.load.shortage(typicalLoad * (matches.length - playing.length));
  }

  get diskFault(): string | undefined {
    const fault = this.disk.fault ?? [...this.matches.values()].find(({ journal }) => journal?.fault)?.journal?.fault;
    return fault && `its data folder cannot be written (${fault})`;
  }

  /** `source` says who asks, for the log. A refusal rejects, as `not-allowed`. */
  console(line: string, source: string): Promise<string> {
    return runFleetLine(this, line, source);
  }

  /** A second call can only bring the deadline nearer. */
  drain(seconds = this.settings.drainSeconds): Promise<void> {
    if (this.deadline === undefined && seconds > 0) {
      this.log.info(`draining: ${this.matches.size} matches may go on for ${seconds} s`, { event: "draining" });
    }
    this.deadline = Math.min(this.deadline ?? Number.POSITIVE_INFINITY, performance.now() + 1000 * seconds);
    this.link.announce();
    this.beginEnd();
    return this.ended;
  }

  /** Nothing that a later start could go on with is touched before the last step that can fail. */
  private async open(isLocked: boolean): Promise<void> {
    const { archive, closers, dataDir, link, listener, log, results, settings } = this;
    const kept = dataDir === undefined ? [] : await this.openFolder(dataDir, isLocked);
    await listener.listen();
    closers.push(() => this.port.close().finally(() => listener.close()));
    const metrics = await Metrics.create();
    const scraped =
      settings.metricsPort === undefined ? undefined : await metrics.listen(settings.metricsPort, settings.bind);
    closers.push(() => scraped?.close());
    this.metricsPort = scraped?.port;
    this.rcon =
      settings.rcon &&
      (await openRcon({ ...settings.rcon, log, console: (line, source) => this.console(line, source) }));
    closers.push(() => this.rcon?.close());
    const content = ownContent(settings.ofMatches.content ?? {});
    const replayUrlOf = (name: string): string => new URL(`${REPLAYS_PATH}/${name}`, this.publicUrl).href;
    this.matchDeps = {
      settings,
      content,
      port: this.port,
      web: link.web,
      disk: this.disk,
      results,
      archive,
      log,
      replayUrlOf,
      ...measureFleet(metrics, this),
    };
    await link.start();

    const running = kept.filter(({ folder, found }) => found && !found.ended && !results.has(folder.id));
    for (const { folder, found } of kept.filter((leftover) => !running.includes(leftover))) {
      if (found) await handOver(this.matchDeps, found.record, folder, found.ended);
      await clearFolder(this.matchDeps, folder);
    }
    results.send();
    // One that cannot go on says so in its result.
    await Promise.allSettled(
      running.map(({ folder, found }) =>
        this.add(new FleetMatch(this.matchDeps, found!.record, folder, found!.history)).start("resumed"),
      ),
    );
    this.answer = createFleetApi(this, scraped ? undefined : metrics);
    link.announce();
  }

  private async openFolder(dataDir: string, isLocked: boolean) {
    const { log, results, settings } = this;
    try {
      requireWritable(dataDir);
      if (!isLocked) this.closers.push(await lockFolder(dataDir, (message) => log.warn(message)));
      await this.archive!.open();
      for (const outbox of results.outboxes) {
        await removeUnfinished(join(dataDir, "results", outbox.name));
        await outbox.load();
      }
      return await findMatches(dataDir, settings.rules.name, log);
    } catch (cause) {
      throw unusable(dataDir, cause);
    }
  }

  private get address(): FleetAddress {
    const { fleetUrl } = this.settings;
    const { port } = this.listener.udp;
    const secure = fleetUrl?.protocol === "https:";
    const host = fleetUrl?.hostname.replace(/^\[|\]$/g, "") ?? specificHost(this.listener.host) ?? "";
    return { host, udpPort: port, webPort: fleetUrl ? Number(fleetUrl.port || (secure ? 443 : 80)) : port, secure };
  }

  private get publicUrl(): URL {
    const { host, webPort } = this.address;
    return (
      this.settings.fleetUrl ?? new URL(`http://${formatAddress(host || (this.link.seenAs ?? "127.0.0.1"), webPort)}`)
    );
  }

  private status(): FromFleet<"status"> {
    const { offers, settings } = this;
    const freeMatches = Math.max(0, settings.maxMatches - this.matches.size);
    const count = this.answer && !this.objection ? Math.min(MAX_OFFERS, freeMatches) : 0;
    while (offers.size < count) {
      const identity = randomBytes(32).toString("hex");
      offers.set(fingerprintOf(keysFromIdentity(identity).publicKey), identity);
    }
    return {
      kind: "status",
      game: settings.rules.name,
      version: settings.rules.version,
      scenario: this.scenario,
      address: this.address,
      queues: [...settings.queues].map(([name, { rules }]) => ({ name, rules })),
      offers: [...offers.keys()].slice(0, count),
      freeMatches,
      isDraining: this.deadline !== undefined,
    };
  }

  /** An offer stands although the process has grown busy since, but not past the count of matches or into a drain. */
  private async place({ kind, ...placement }: ToFleet<"place">): Promise<Placed> {
    const { dataDir, settings } = this;
    const { holder, secret } = placement;
    const identity = this.offers.get(holder);
    this.offers.delete(holder);
    const hasRoom = this.deadline === undefined && this.matches.size < settings.maxMatches;
    if (!identity || !hasRoom || !this.port.isFree(holder) || !/^[\da-f]{64}$/.test(secret))
      return { isRunning: false };
    const record = {
      ...placement,
      identity,
      game: settings.rules.name,
      version: settings.rules.version,
      scenario: this.scenario,
      replayToken: randomBytes(16).toString("hex"),
      createdAt: Date.now(),
    };
    const folder = dataDir === undefined ? undefined : new MatchFolder(dataDir, holder);
    try {
      await this.add(new FleetMatch(this.matchDeps, record, folder)).start("new");
      return { isRunning: true };
    } catch (error) {
      // Only the game's own faults are a LockstrideError here, and another fleet would meet those too.
      const isLasting = error instanceof LockstrideError && error.code !== "closed" && error.code !== "storage";
      return { isRunning: false, failure: isLasting ? messageOf(error).slice(0, MAX_REASON_LENGTH) : undefined };
    }
  }

  private add(match: FleetMatch): FleetMatch {
    this.matches.set(match.id, match);
    void match.gone.then(() => {
      this.matches.delete(match.id);
      this.link.announce();
    });
    return match;
  }

  private async end(): Promise<void> {
    const { matches, results } = this;
    for (const outbox of results.outboxes) outbox.hurry();
    while (matches.size > 0 && performance.now() < this.deadline!) await sleep(DRAIN_POLL_MS);
    for (const match of matches.values()) match.end("stopped", "Its server stopped.");
    await Promise.all([...matches.values()].map(({ gone }) => gone));
    const lastChance = performance.now() + LAST_DELIVERY_MS;
    // A new version runs on another folder, so the results that wait here may have no later start to deliver them.
    while (results.pendingCount > 0 && performance.now() < Math.max(lastChance, this.deadline!))
      await sleep(DRAIN_POLL_MS / 10);
    await Promise.all(results.outboxes.map((outbox) => outbox.close()));
    await this.release();
  }

  private async release(): Promise<void> {
    this.load.stop();
    this.disk.stop();
    this.link.close();
    for (const close of this.closers.reverse()) await close();
  }
}
