// Builds a match on the machine that hosts it.

import { bytesToHex } from "@noble/hashes/utils.js";
import { invalidOption, LockstrideError } from "../base/errors.ts";
import { extrasOf, type Platform, platformFor } from "../base/platform.ts";
import { saveToLoad } from "../files/save-file.ts";
import { rulebookOf } from "../game/rulebook.ts";
import type { AnyGame } from "../game/types.ts";
import { checkValues } from "../game/values.ts";
import { Master } from "../lockstep/master/master.ts";
import type { Founding } from "../lockstep/peer.ts";
import { encodeSnapshot } from "../lockstep/session/format.ts";
import { foundSession, isSeatedByName } from "../lockstep/session/founding.ts";
import { initialTiming } from "../lockstep/session/session.ts";
import { AccessLists } from "../lockstep/shared/access-lists.ts";
import type { Needs } from "../lockstep/shared/context.ts";
import { Refusals } from "../lockstep/shared/refusals.ts";
import { TurnLog } from "../lockstep/shared/turn-log.ts";
import { configFor, optionsFor, readSettings, restoreSession } from "../online/rehosting.ts";
import { checkOptions } from "../options/check-options.ts";
import { HOST_CHECKS } from "../options/host-checks.ts";
import type { HostOptions } from "../options/options.ts";
import { MAX_SEAT } from "../wire/limits.ts";
import type { MatchConfig } from "../wire/messages.ts";
import { ownContent } from "./content.ts";
import { goOnline } from "./go-online.ts";
import { equipToLead } from "./leading.ts";
import { LiveMatch } from "./live-match.ts";
import type { Match } from "./match.ts";
import { masterOf } from "./orders.ts";
import { buildMatch, type WorkerExtras } from "./parts.ts";
import { playerFor } from "./player.ts";
import type { ServedMatch, ServerHooks } from "./server-hooks.ts";

const DEFAULTS = { maxPlayers: 16, maxSpectators: 16, seatHoldMs: 60_000, uploadSlots: 8 };
const NO_HOUSE_RULES = {
  returnersExceedLimit: false,
  minimumLatencyTicks: 0,
  afkKickMs: 0,
  pausesWhenEmpty: false,
  pausesForJoins: false,
};

export async function hostMatch<G extends AnyGame, View = unknown>(
  game: G,
  given: HostOptions<G>,
  defaultPlatform: Platform,
  hooks: ServerHooks = {},
): Promise<Match<G, View>> {
  const rules = rulebookOf(game);
  checkOptions("host", given, HOST_CHECKS);
  const platform = platformFor(given.platform, defaultPlatform);
  if (given.worker)
    return extrasOf<WorkerExtras>(platform).withWorker!(platform, rules, given, (rest) =>
      hostMatch<G, View>(game, rest, platform, hooks),
    );
  const kept = readSettings(hooks.keptSettings);
  const options = kept ? optionsFor(given, kept) : given;
  const { batched = true, dedicated = false, seed, visibility } = options;
  if (!batched && (options.sendPeriod ?? 1) > 1) throw invalidOption("A sendPeriod above 1 needs a batched match.");
  const saved = options.save && saveToLoad(options.save, rules);
  const gameOptions =
    saved?.game.options ?? checkValues(rules.options, options.options, "The options", "invalid-option");

  const storage = options.dataDir === undefined ? undefined : platform.openStorage(options.dataDir);
  const ownFiles = ownContent(saved?.content ?? options.content ?? {});
  const content = hooks.content?.(ownFiles) ?? ownFiles;
  const player = await playerFor(rules, options, platform, storage, { save: saved?.game });
  const parts = buildMatch({
    platform,
    rules,
    player,
    predict: options.predict,
    storage,
    content,
    journal: hooks.journal,
  });
  const { events, networking, peer } = parts;
  const { codec, self } = peer.context;
  try {
    if (hooks.record) events.signals.on("audited", hooks.record);
    const controls = options.controls ?? (dedicated ? "admins" : "everyone");
    const rights = { adminsOnly: controls === "admins", onlyAdminsPause: (hooks.pausing ?? controls) === "admins" };
    const config = kept ? configFor(kept, self, content.hash) : configOf(peer.context, options, hooks);
    const lists = hooks.lists ?? new AccessLists(hooks.reserved ?? kept?.lists);
    const founder = dedicated ? undefined : { ...player, fingerprint: self.fingerprint, incarnation: self.incarnation };
    const found = (): Omit<Founding, "lists"> => {
      const choices = { ...rights, batched, options: gameOptions, timing: initialTiming(config.sendPeriod) };
      const session = foundSession({ rules, codec }, choices, founder, saved?.game.roster);
      if (kept) restoreSession(session, kept);
      const epoch = (kept?.epoch ?? 0) + 1;
      return { config, epoch, snapshot: encodeSnapshot(session), log: new TurnLog(), refusals: new Refusals() };
    };
    const former = hooks.resume?.(config, batched);
    const joining = new Promise<void>((resolve) => {
      for (const signal of ["joined", "closed"] as const) events.signals.on(signal, () => resolve());
    });
    peer.enableLeading(Master);
    const running = { ...parts, ...peer.lead({ ...(former ?? found()), lists }) };

    const cameByName = founder && saved && isSeatedByName(founder, saved.game.roster);
    const waits = kept?.isGathering || options.lobby === undefined;
    const match = new LiveMatch(running, { seed, save: saved?.game, waits, cameByName, isPaused: kept?.paused }, hooks);
    const { console: commandLine } = LiveMatch.partsOf(match);
    const lobby = equipToLead(match);
    if (former) {
      const { sequencer } = masterOf(running, "resume");
      // A number that no seat has. The command marks where the timelines part, for the replays of those who ran further.
      peer.call(() => sequencer.order({ kind: "lead", seat: MAX_SEAT }));
      peer.call(() => sequencer.order({ kind: "reserve", ...rights }));
    }
    hooks.attach?.(running as ServedMatch, (line, source) => commandLine.operate(line, source));
    if (!peer.context.membership.joined) await joining;
    if (visibility !== "offline") {
      const successorSecret = hooks.successorSecret ?? kept?.config.listing.successorSecret;
      if (successorSecret) networking.publisher!.inherit(successorSecret, kept?.ownerSecret);
      const isPlaced = dedicated && !!hooks.successorSecret;
      const extras = {
        mayStayOffline: true,
        isPlaced,
        isOnLan: hooks.isOnLan,
        isRehosted: kept !== undefined,
        cameByName,
      };
      await goOnline(running, { ...options, visibility }, extras);
    }
    if (!options.lobby && !running.timeline.session.hasGame) await lobby.begin();
    if (dedicated && !hooks.reserved) match.on("closed", lobby.startWhenReady());
    events.deliver();
    return match as unknown as Match<G, View>;
  } catch (error) {
    await parts.leave(error instanceof LockstrideError ? error : new LockstrideError("closed", "Hosting failed."));
    throw error;
  }
}

function configOf(
  { content, platform, self }: Needs<"content" | "platform" | "self">,
  options: HostOptions<AnyGame>,
  hooks: ServerHooks,
): MatchConfig {
  return {
    matchId: bytesToHex(platform.randomBytes(16)),
    seatPass: bytesToHex(platform.randomBytes(16)),
    host: self.fingerprint,
    contentHash: content.packed.hash,
    dedicated: options.dedicated ?? false,
    pacing: options.pacing ?? "flow",
    onDesync: options.onDesync ?? "repair",
    sendPeriod: options.sendPeriod ?? 1,
    seatHoldMs: options.seatHoldMs ?? DEFAULTS.seatHoldMs,
    waitsForStart: hooks.waitsForStart ?? options.lobby ?? false,
    maxPlayers: options.maxPlayers ?? DEFAULTS.maxPlayers,
    maxSpectators: options.maxSpectators ?? DEFAULTS.maxSpectators,
    uploadSlots: options.uploadSlots ?? DEFAULTS.uploadSlots,
    uploadBytesPerSecond: options.uploadBytesPerSecond,
    passwordKey: self.options.passwordKey,
    hasDoor: options.admit !== undefined,
    house: { ...NO_HOUSE_RULES, verifiedOnly: options.verifiedOnly ?? false, ...hooks.house },
    listing: { visibility: "offline", isOnLan: false, isShownToFriends: false, title: "", description: "", tags: [] },
  };
}
