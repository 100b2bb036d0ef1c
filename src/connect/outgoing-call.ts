import type { Address } from "../base/address.ts";
import type { Socket } from "../base/platform.ts";
import { extrasOf } from "../base/platform.ts";
import { Timer } from "../base/timer.ts";
import type { Link } from "../link/link.ts";
import { type Candidates, encodePunch, Punch, type Signal } from "../wire/signals.ts";
import { Call, type CallServices } from "./call.ts";
import { addressesToTry, punch } from "./punching.ts";
import { RelayFallback, type RelayState } from "./relay-fallback.ts";
import type * as Spare from "./spare-socket.ts";
import type { Route } from "./transport-mux.ts";

const REVIEW_EVERY_MS = 50;
/** Between rounds. The last gap repeats for as long as the link is on a fallback route. */
const ROUND_GAPS_MS = [300, 600, 2000, 5000, 10_000, 20_000];
const MAX_GAP_WITHOUT_LINK_MS = 2000;
/** The head start of the better routes over the relay; more where they are slow to open, or the player must be asked. */
const RELAY_AFTER_MS = 700;
const RELAY_AFTER_SLOW_MS = 2000;
/** Where STUN got no answer UDP is likely blocked, and only a neighbour can be reached, which is quick. */
const RELAY_WITHOUT_STUN_MS = 300;
const RTC_RETRY_MS = 8000;
/** A call that is given up sooner was no longer wanted, and is not reported as a failure. */
const MIN_FAILURE_MS = 2000;

/**
 * The caller's end. The routes race: whatever proves to work is offered to the link, which opens on the first that
 * completes a handshake. While the link is on a fallback route the rounds go on, and it moves when a better one works.
 */
export class OutgoingCall extends Call {
  /** Absent until the callee has answered. */
  remoteCandidates: Candidates | undefined;
  readonly relay: RelayFallback;
  rtcFailure: string | undefined;
  private round = -1;
  private nextRoundAt = 0;
  private answeredRounds = 0;
  private reportedRoute: Route | undefined;
  private rtcAt = 0;
  private readonly spares = new Map<number, Spare.SpareSocket>();
  private stopPunching = () => {};
  private readonly timer: Timer;

  constructor(
    services: CallServices,
    id: string,
    peer: string,
    readonly link: Link,
    private readonly pass: string,
  ) {
    super(services, id, peer, true);
    this.relay = new RelayFallback(services, this);
    this.timer = new Timer(services.platform, () => this.review());
    this.timer.setIn(0);
  }

  get relayState(): RelayState {
    return this.relay.state;
  }

  signalled(signal: Signal, peerHost: string): void {
    this.peerHost = peerHost;
    if (signal.kind === "answer" && signal.round <= this.round) this.answered(signal);
    else if (signal.kind === "rtc" && signal.round === this.rtc?.round) this.rtc.pipe.signal(signal.text);
    else if (signal.kind === "turn" && signal.round === this.turn?.round) this.turn.pipe.signal(signal.text);
    else if (signal.kind === "relayReply") this.relay.replied(signal);
  }

  /** Unless a link is on it. */
  closeRelayed(): void {
    const pipe = this.services.relayed.get(this.id);
    if (pipe) this.releaseAddress(pipe.address);
  }

  punched(kind: Punch, from: Address, spare?: Spare.SpareSocket): void {
    const { mux } = this.services;
    if (this.isEnded) return;
    if (kind === Punch.beckon) (spare?.socket ?? mux).send(encodePunch(Punch.knock, this.id), from);
    if (kind !== Punch.echo || !this.remoteCandidates) return;
    const isDirect =
      this.remoteCandidates.isOpen || this.remoteCandidates.local.includes(from) || from.startsWith("ws/");
    if (!spare && !isDirect) mux.notePunched(from);
    this.offer(this.hold(spare ? spare.pipeTo(from, isDirect ? "direct" : "punched") : from));
  }

  /** The coordinator is back, so what was sent meanwhile was lost. */
  retrySoon(): void {
    this.nextRoundAt = 0;
    this.timer.setIn(0);
  }

  override end(): void {
    if (!this.isEnded) this.reportFailure();
    this.timer.stop();
    this.stopPunching();
    for (const spare of this.spares.values()) spare.closeIfUnused();
    this.spares.clear();
    super.end();
  }

  private review(): void {
    const { link } = this;
    const now = this.services.platform.now();
    this.reportRoute();
    if (link.isClosed || (link.isOpen && !this.couldDoBetter())) {
      this.end();
      return;
    }
    if (now >= this.nextRoundAt) this.startRound(now);
    this.relay.review(now);
    this.timer.setIn(REVIEW_EVERY_MS);
  }

  private couldDoBetter(): boolean {
    const { mux } = this.services;
    const { address } = this.link;
    return (
      mux.routeOf(address) === "relayed" || (mux.isFallbackRoute(address) && (!this.remoteCandidates || this.usesRtc()))
    );
  }

  /** Between two Node machines plain UDP does all that WebRTC could. */
  usesRtc(): boolean {
    const own = this.services.gatherer.candidates();
    return own.rtc && this.remoteCandidates?.rtc === true && !(own.udp && this.remoteCandidates.udp);
  }

  /** Which side sends first matters to some routers, so the rounds take turns: own port, a fresh port first, a fresh one second. */
  private startRound(now: number): void {
    const { services, link, remoteCandidates } = this;
    const round = ++this.round;
    const gapMs =
      ROUND_GAPS_MS[Math.min(remoteCandidates ? this.answeredRounds : round + 1, ROUND_GAPS_MS.length - 1)]!;
    this.nextRoundAt = now + (link.isOpen ? gapMs : Math.min(gapMs, MAX_GAP_WITHOUT_LINK_MS));
    const own = services.gatherer.candidates();
    const step = this.answeredRounds % 3;
    if (remoteCandidates) this.answeredRounds++;
    services.gatherer.refreshReflexiveAddress();
    if (step === 0 || !remoteCandidates?.udp || !services.gatherer.hasReflexiveAddress) this.sendOffer(round, own);
    else void this.offerSpare(round, step === 1);
  }

  private async offerSpare(round: number, sendsFirst: boolean): Promise<void> {
    const { services } = this;
    const socket = await services.platform.openSocket({ port: 0, bind: services.bind }).catch(() => undefined);
    const { SpareSocket } = extrasOf<typeof Spare>(services.platform);
    if (!socket || !SpareSocket) return;
    const spare: Spare.SpareSocket = new SpareSocket(services, socket, {
      ready: (outside) => {
        if (sendsFirst) this.sendPunches(socket);
        this.sendOffer(round, { udp: true, rtc: false, local: [], outside: [outside], isOpen: false });
      },
      punched: (kind, call, from) => call === this.id && this.punched(kind, from, spare),
    });
    if (this.isEnded) spare.closeIfUnused();
    else this.spares.set(round, spare);
    for (const [opened, old] of this.spares) if (opened < round - 2 && this.spares.delete(opened)) old.closeIfUnused();
  }

  private sendOffer(round: number, candidates: Candidates): void {
    this.signal({ kind: "offer", call: this.id, round, pass: this.pass, candidates });
  }

  private answered({ round, candidates }: Signal<"answer">): void {
    const { consent, platform, mux } = this.services;
    const now = platform.now();
    const isFirst = !this.remoteCandidates;
    this.remoteCandidates = candidates;
    this.sendPunches(this.spares.get(round)?.socket ?? mux);
    if (this.usesRtc() && now >= this.rtcAt) {
      this.rtcAt = now + RTC_RETRY_MS;
      const closed = (cause: string) => {
        this.rtcFailure = cause;
      };
      this.openRtc(round, true, (address) => this.offer(address), closed);
    }
    if (!isFirst) return;
    this.answeredRounds = 1;
    this.nextRoundAt = now + ROUND_GAPS_MS[0]!;
    if (this.usesRtc() || consent.isGiven === undefined) this.relay.dueAt = now + RELAY_AFTER_SLOW_MS;
    else if (mux.port !== null && !this.services.gatherer.hasReflexiveAddress)
      this.relay.dueAt = now + RELAY_WITHOUT_STUN_MS;
    // In a frame that allows neither sockets nor WebRTC, there is nothing to wait for.
    else this.relay.dueAt = mux.port || platform.rtc ? now + RELAY_AFTER_MS : now;
  }

  private sendPunches(socket: Socket): void {
    if (this.isEnded || !this.remoteCandidates?.udp) return;
    const addresses = addressesToTry(this.remoteCandidates, this.peerHost).map((address) => this.hold(address));
    this.stopPunching();
    this.stopPunching = punch(this.services.platform, socket, encodePunch(Punch.knock, this.id), addresses);
  }

  offer(address: Address): void {
    const { link, services } = this;
    const { mux } = services;
    if (this.isEnded) return;
    const isRelay = mux.routeOf(address) === "relayed";
    if (!link.isOpen) {
      link.dialAlso(address);
      // A handshake is about to start on a better route.
      if (!isRelay && !services.relayed.has(this.id))
        this.relay.dueAt = Math.max(this.relay.dueAt, services.platform.now() + RELAY_AFTER_MS);
      return;
    }
    const from = link.address;
    const isBetter =
      mux.routeOf(from) === "relayed" ? !isRelay : mux.isFallbackRoute(from) && !mux.isFallbackRoute(address);
    if (isBetter) link.moveTo(address);
  }

  /** For the coordinator's counts. */
  private reportRoute(): void {
    const rung = this.services.mux.routeOf(this.link.address);
    if (!this.link.isOpen || rung === this.reportedRoute) return;
    this.services.client.report({ rung, outcome: this.reportedRoute ? "improved" : "connected" });
    this.reportedRoute = rung;
  }

  private reportFailure(): void {
    const { client, platform } = this.services;
    if (this.reportedRoute || this.link.fingerprint || platform.now() - this.link.createdAt < MIN_FAILURE_MS) return;
    const outcome = this.relay.state.includes("declined") ? "refused" : this.remoteCandidates ? "failed" : "unanswered";
    client.report({ rung: "none", outcome });
  }
}
