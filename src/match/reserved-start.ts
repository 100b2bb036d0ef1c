// On the master of a match whose seats a queue has reserved: lets in nobody else, and starts once its players are there.

import { LockstrideError, messageOf } from "../base/errors.ts";
import type { Rejection } from "../lockstep/master/rejections.ts";
import type { ListsData } from "../lockstep/shared/access-lists.ts";
import { MAX_REASON_LENGTH } from "../wire/limits.ts";
import type { StartTerms } from "../wire/search-socket.ts";
import type { LiveMatch } from "./live-match.ts";

/** For a player to get a link, and for one who has it to download the content. */
export const ARRIVAL_MS = { linking: 15_000, loading: 90_000 };
const REVIEW_EVERY_MS = 250;
/** A game of so few bytes fits a link's first window, and is there by its first tick. The start need not wait to hear that. */
const SMALL_LOAD_BYTES = 16 * 1024;

/** Its players search again. */
const CALLED_OFF: Rejection = { code: "closed", reason: "The other players did not arrive." };

export function listsReserving(keys: readonly string[]): ListsData {
  const allowed = keys.map((key, index) => ({ name: `Player ${index + 1}`, key }));
  return { bans: [], admins: [], muted: [], allowed, isAllowListOn: true };
}

/** If the match cannot start, this sends its players away and closes it. `parts` are those of `match`. */
export function startWhenArrived(
  match: Pick<LiveMatch, "addComputer" | "on">,
  parts: ReturnType<typeof LiveMatch.partsOf>,
  { leastPlayers, fillTo }: StartTerms,
): void {
  const { events, lobby, peer, settings, timeline } = parts;
  const { clock, self } = peer.context;
  const since = clock.now();
  /** Those who have had a seat or were turned away, so that nobody waits for one who has left again. */
  const seen = new Set<string>();
  // Like a call by the game, and so not in the middle of the peer's work.
  const reviews = clock.timer(() => events.listeners.enqueue(review));
  const refusals = events.signals.on("audited", (record) => {
    if (record.kind === "refused" && record.code === "not-allowed" && settings.lists.isAllowed({ ...record }))
      seen.add(record.key);
  });
  const stops = [refusals, match.on("players", () => reviews.setIn(0)), match.on("closed", stop), () => reviews.stop()];
  const hurried = new WeakSet<object>();
  const seatings = clock.timer(() => peer.master?.parts.turnLoop.sealNow());
  stops.push(events.signals.on("settling", hurrySeats), () => seatings.stop());
  reviews.setIn(0);

  /** Everyone waits for the last to be seated, so that does not wait for the lobby's next turn. */
  function hurrySeats(): void {
    if (timeline.session.controls.phase !== "lobby") return;
    for (const member of peer.master?.parts.members ?? []) {
      if (member.stage !== "seating" || hurried.has(member)) continue;
      hurried.add(member);
      seatings.setIn(0);
    }
  }

  function stop(): void {
    for (const each of stops) each();
  }

  function review(): void {
    const master = peer.master?.parts;
    if (!master || peer.closedBy) return void stop();
    const { allowed } = settings.lists;
    const { humans } = timeline.session.roster;
    const isHere = (key: string): boolean => key === self.fingerprint || master.members.get(key)?.stage === "active";
    const present = humans.filter((seat) => isHere(seat.fingerprint) && !master.holds.silenceOf(seat, clock.now()));
    for (const { fingerprint } of humans) seen.add(fingerprint);
    const isAwaited = (key: string): boolean => {
      const waitedMs = clock.now() - since;
      if (master.members.get(key) && !isHere(key)) return waitedMs < ARRIVAL_MS.loading;
      return !seen.has(key) && waitedMs < ARRIVAL_MS.linking;
    };
    const awaited = allowed.entries.filter(({ key }) => isAwaited(key!));
    const isHopeless = present.length + awaited.length < leastPlayers;
    // An operator may have started it.
    const hasStarted = timeline.session.controls.phase !== "lobby";
    if (awaited.length > 0 && !isHopeless && !hasStarted) return void reviews.setIn(REVIEW_EVERY_MS);
    stop();
    if (isHopeless && !hasStarted) return void callOff(CALLED_OFF);
    const isPlaying = (key: string | undefined): boolean => present.some(({ fingerprint }) => fingerprint === key);
    peer.call(() => {
      for (const entry of allowed.entries.filter(({ key }) => !isPlaying(key))) {
        allowed.remove(entry);
        master.removals.remove(entry.key!, "left", false, { ...CALLED_OFF, reason: "The match began without you." });
      }
      master.moderation.amend();
      if (master.sequencer.hasOrders) master.turnLoop.sealNow();
    });
    if (!hasStarted) start(present.length);
  }

  function start(playerCount: number): void {
    try {
      for (let count = playerCount; count < fillTo; count++) match.addComputer();
      lobby.startNow();
    } catch (error) {
      peer.context.platform.warn("A match of a queue cannot start.", error);
      // The same would happen again, so its players are not to search on.
      return void callOff({ code: "not-allowed", reason: messageOf(error).slice(0, MAX_REASON_LENGTH) });
    }
    const { log, session } = timeline;
    if (session.controls.phase !== "loading" || log.at(session.loadedTurn).length > SMALL_LOAD_BYTES) return;
    peer.call(() => {
      peer.master?.parts.sequencer.order({ kind: "begin" });
      peer.master?.parts.turnLoop.sealNow();
    });
  }

  function callOff(rejection: Rejection): void {
    const members = peer.master?.parts.members;
    peer.call(() => {
      for (const member of members?.all ?? []) members!.dismiss(member, rejection);
    });
    peer.close(new LockstrideError(rejection.code, rejection.reason));
  }
}
