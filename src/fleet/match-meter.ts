import type { Platform } from "../base/platform.ts";
import { Stream } from "../link/link.ts";
import type { ServedMatch } from "../match/server-hooks.ts";
import type { FleetSettings } from "./options.ts";
import { watched } from "./watchdog.ts";

/** So many readings in a row, a second apart, end a match. One may be a stall of the whole process. */
const STRIKES = 3;
/** Several times what one player can have the match send, so that nobody can void a match by flooding it. */
const MAX_SENT_BYTES_PER_MEMBER = 1_500_000;
/** The state is measured after this much work, since a growing one makes ticks slower, and else this often. */
const MEASURE_AFTER = { busyMs: 200, ms: 30_000 };

type Limits = Pick<FleetSettings, "maxCpuPercent" | "maxStateMegabytes">;

/** Measures what one match takes of the process, and says when that is too much. */
export class MatchMeter {
  /** The share of a core that its timers took lately. The rules run in those. */
  load = 0;
  private busyMs = 0;
  private last = { at: performance.now(), busyMs: 0, sentBytes: 0, cpuMs: processCpuMs() };
  private measured = { at: performance.now(), busyMs: 0 };
  private strikes = { cpu: 0, traffic: 0 };

  constructor(
    private readonly hint: number,
    private readonly limits: Limits,
    /** For what a timer throws, which would otherwise end the process. */
    private readonly failed: (error: unknown) => void,
  ) {}

  timersOf(scheduler: Pick<Platform, "setTimer">): Platform["setTimer"] {
    return (delayMs, callback) =>
      scheduler.setTimer(delayMs, () => {
        const startedAt = performance.now();
        try {
          watched(this.hint, callback);
        } catch (error) {
          this.failed(error);
        }
        this.busyMs += performance.now() - startedAt;
      });
  }

  /** Call once a second. Returns which limit the match has passed, if any. */
  review({ peer, replica }: ServedMatch): string | undefined {
    const { busyMs, last, limits, measured, strikes } = this;
    const at = performance.now();
    const sentBytes = peer.context.endpoint.bytesSent;
    const members = peer.master?.parts.members.all ?? [];
    // A download is as fast as it can be, and has limits of its own.
    const isUploading = members.some(({ link }) => link.backlog(Stream.transfers) > 0);
    const sentPerMember = (1000 * (sentBytes - last.sentBytes)) / (at - last.at) / Math.max(1, members.length);
    const simulationLoad = (peer.context.cost.simulationMs * replica.world.session.tickRate) / 1000;
    const cpuMs = processCpuMs();
    // Time in which the system runs something else is no fault of the match in whose timer it falls.
    this.load = Math.min(busyMs - last.busyMs, cpuMs - last.cpuMs) / (at - last.at);
    this.last = { at, busyMs, sentBytes, cpuMs };
    const load = isUploading ? Math.min(this.load, simulationLoad) : this.load;
    strikes.cpu = 100 * load > limits.maxCpuPercent ? strikes.cpu + 1 : 0;
    strikes.traffic = !isUploading && sentPerMember > MAX_SENT_BYTES_PER_MEMBER ? strikes.traffic + 1 : 0;
    if (strikes.cpu >= STRIKES) return `It took more than ${limits.maxCpuPercent}% of a core (maxCpuPercent).`;
    if (strikes.traffic >= STRIKES)
      return `It sent each player more than ${MAX_SENT_BYTES_PER_MEMBER / 1e6} MB a second.`;
    if (busyMs - measured.busyMs < MEASURE_AFTER.busyMs && at - measured.at < MEASURE_AFTER.ms) return undefined;
    this.measured = { at, busyMs };
    const stateBytes = replica.takeSnapshot()?.length ?? 0;
    if (stateBytes <= limits.maxStateMegabytes * 2 ** 20) return undefined;
    return `Its state grew past ${limits.maxStateMegabytes} MB (maxStateMegabytes).`;
  }
}

function processCpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}
