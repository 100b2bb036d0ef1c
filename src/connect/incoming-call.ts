import type { Address } from "../base/address.ts";
import { TokenBucket } from "../base/token-bucket.ts";
import { type Candidates, encodePunch, Punch, type Signal } from "../wire/signals.ts";
import { Call } from "./call.ts";
import { addressesToTry, punch } from "./punching.ts";

/** A call is forgotten this long after its last signal. A later round starts it afresh. */
const IDLE_MS = 15_000;
const ECHOES_PER_SECOND = 20;
const OFFERS_PER_SECOND = 3;

/** The callee's end: does what each signal asks, and leaves the choice of route to the caller. */
export class IncomingCall extends Call {
  private remoteCandidates: Candidates | undefined;
  /** Signals wait here for the credentials of their round. */
  private turnRound = { round: -1, opening: Promise.resolve() };
  private stopPunching = () => {};
  private cancelExpiry = () => {};
  private readonly echoes = new TokenBucket(ECHOES_PER_SECOND, ECHOES_PER_SECOND);
  private readonly work = new TokenBucket(OFFERS_PER_SECOND, 4 * OFFERS_PER_SECOND);

  signalled(signal: Signal, peerHost: string): void {
    const { platform } = this.services;
    this.peerHost = peerHost;
    this.cancelExpiry();
    this.cancelExpiry = platform.setTimer(IDLE_MS, () => this.end());
    const isNewRtc = signal.kind === "rtc" && signal.round > (this.rtc?.round ?? -1);
    const isNewTurn = signal.kind === "turn" && signal.round > this.turnRound.round;
    if ((isNewRtc || isNewTurn || !("text" in signal)) && !this.work.take(platform.now())) return;

    if (signal.kind === "offer") this.answer(signal);
    else if (signal.kind === "relay") void this.joinRelay(signal);
    else if (signal.kind === "turn") void this.joinTurn(signal, isNewTurn);
    else if (signal.kind === "rtc") {
      if (isNewRtc && platform.rtc?.isAvailable()) this.openRtc(signal.round, false, ignore, ignore);
      if (signal.round === this.rtc?.round) this.rtc.pipe.signal(signal.text);
    }
  }

  punched(kind: Punch, from: Address): void {
    const { services, remoteCandidates } = this;
    if (kind !== Punch.knock || !remoteCandidates || !this.echoes.take(services.platform.now())) return;
    const { isOpen, local, outside } = services.gatherer.candidates();
    const isNearby = remoteCandidates.local.includes(from) && !remoteCandidates.outside.includes(from);
    const isPublic = isOpen || outside.some((address) => local.includes(address));
    if (!isNearby && !isPublic) services.mux.notePunched(from);
    services.mux.send(encodePunch(Punch.echo, this.id), this.hold(from));
  }

  override end(): void {
    this.stopPunching();
    this.cancelExpiry();
    super.end();
  }

  /** The punches leave before the answer, so that in this round the callee's router is opened first. */
  private answer({ round, candidates }: Signal<"offer">): void {
    const { services } = this;
    this.remoteCandidates = candidates;
    this.stopPunching();
    const addresses = candidates.udp ? addressesToTry(candidates, this.peerHost).map((it) => this.hold(it)) : [];
    this.stopPunching = punch(services.platform, services.mux, encodePunch(Punch.beckon, this.id), addresses);
    this.signal({ kind: "answer", call: this.id, round, candidates: services.gatherer.candidates() });
    services.gatherer.refreshReflexiveAddress();
  }

  private async joinRelay({ ticket, isUrgent }: Signal<"relay">): Promise<void> {
    const { consent, relays } = this.services;
    const mustAsk = consent.isGiven === undefined && isUrgent;
    if (mustAsk) consent.noteCaller();
    // The caller comes again with a fresh ticket, since this one may expire before the player has answered.
    if (mustAsk) this.signal({ kind: "relayReply", call: this.id, reply: "asking" });
    const isGiven = await consent.obtain(isUrgent);
    if (this.isEnded || (mustAsk && isGiven)) return;
    this.signal({ kind: "relayReply", call: this.id, reply: isGiven ? "accepted" : "refused" });
    if (isGiven && ticket) this.relayedPipe().add((events) => relays.open(ticket, events));
  }

  private async joinTurn({ round, text }: Signal<"turn">, isNew: boolean): Promise<void> {
    const { client, consent, platform } = this.services;
    if (!consent.isGiven || !platform.rtc?.isAvailable()) return;
    if (isNew) {
      this.turnRound = { round, opening: client.turnServer().then((server) => this.openTurn(round, false, server)) };
    }
    await this.turnRound.opening;
    if (round === this.turn?.round) this.turn.pipe.signal(text);
  }
}

function ignore(): void {}
