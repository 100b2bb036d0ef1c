// Builds a match on the machine that hosts it.

import { bytesToHex } from "@noble/hashes/utils.js";
import { LockstrideError } from "../base/errors.ts";
import { type Platform, platformFor } from "../base/platform.ts";
import { decodeSave } from "../files/save-file.ts";
import { rulebookOf } from "../game/rulebook.ts";
import type { AnyGame } from "../game/types.ts";
import { checkValues } from "../game/values.ts";
import type { Machine } from "../lockstep/machine.ts";
import { foundMatch } from "../lockstep/master/founding.ts";
import { charterFor, optionsFor, readSettings, restore } from "../online/rehosting.ts";
import { checkOptions, HOST_CHECKS, invalidOption } from "../options/check-options.ts";
import type { HostOptions } from "../options/options.ts";
import type { Charter } from "../wire/messages.ts";
import { ownContent } from "./content.ts";
import { EventDispatcher } from "./event-dispatcher.ts";
import { goOnline } from "./go-online.ts";
import { equipToLead } from "./leading.ts";
import { LiveMatch } from "./live-match.ts";
import { Lobby } from "./lobby.ts";
import type { Match } from "./match.ts";
import { occupantOf } from "./occupant.ts";
import { masterOf } from "./orders.ts";
import type { ServerHooks } from "./server-hooks.ts";

const DEFAULTS = { maxPlayers: 16, maxSpectators: 16, seatHoldMs: 60_000, uploadSlots: 8 };
const NO_HOUSE_RULES = {
  returnersExceedLimit: false,
  minimumLatencyTicks: 0,
  afkKickMs: 0,
  pausesWhenEmpty: false,
  pausesForJoins: false,
};

export async function hostMatch<G extends AnyGame>(
  game: G,
  given: HostOptions<G>,
  defaultPlatform: Platform,
  hooks: ServerHooks = {},
): Promise<Match<G>> {
  const rules = rulebookOf(game);
  checkOptions("host", given, HOST_CHECKS);
  const kept = readSettings(hooks.keptSettings);
  const options = kept ? optionsFor(given, kept) : given;
  const { batched = true, dedicated = false, seed } = options;
  if (!batched && (options.sendPeriod ?? 1) > 1) throw invalidOption("A sendPeriod above 1 needs a batched match.");
  const saved = options.save && decodeSave(options.save, rules);
  const gameOptions =
    saved?.game.options ?? checkValues(rules.options, options.options, "The options", "invalid-option");

  const platform = platformFor(options.platform, defaultPlatform);
  const storage = options.dataDir === undefined ? undefined : platform.openStorage(options.dataDir);
  const occupant = await occupantOf(rules, options, platform, storage, { save: saved?.game });
  const dispatcher = new EventDispatcher(platform, rules, occupant, storage);
  const { machine } = dispatcher;
  const waits = kept?.isGathering || options.lobby === undefined;
  const lobby = new Lobby(machine, { seed, save: saved?.game, waits, isPaused: kept?.paused });
  const match = new LiveMatch(dispatcher, lobby, hooks);
  equipToLead(match);
  try {
    machine.content = ownContent(saved?.content ?? options.content ?? {});
    machine.lists = hooks.lists ?? machine.lists;
    machine.record = hooks.record;
    hooks.attach?.(machine, (line, source) => LiveMatch.consoleOf(match).operate(line, source));
    const controls = options.controls ?? (dedicated ? "admins" : "everyone");
    const rights = { adminsOnly: controls === "admins", onlyAdminsPause: (hooks.pausing ?? controls) === "admins" };
    const charter = kept ? charterFor(machine, kept) : charterOf(machine, options, hooks);
    const isResumed = hooks.resume?.(machine, charter, { batched }) ?? false;
    if (isResumed) masterOf(machine, "resume").order({ kind: "reserve", ...rights });
    else foundMatch(machine, charter, { batched, ...rights, options: gameOptions }, saved?.game);
    if (kept) restore(machine, masterOf(machine, "host again"), kept);
    const { visibility } = options;
    if (visibility !== "offline") {
      const heirSecret = kept?.charter.listing.heirSecret;
      if (heirSecret) dispatcher.networking.inherit(heirSecret, kept.ownerSecret);
      const extras = { mayStayOffline: true, isOnLan: hooks.isOnLan, isRehosted: kept !== undefined };
      await goOnline(machine, dispatcher.networking, { ...options, visibility }, extras);
    }
    if (!options.lobby && machine.world!.controls.phase === "lobby") lobby.begin();
    if (dedicated) match.on("closed", lobby.startWhenReady());
    machine.flush();
  } catch (error) {
    machine.close(error instanceof LockstrideError ? error : new LockstrideError("closed", "Hosting failed."));
    await match.leave();
    throw error;
  }
  return match as unknown as Match<G>;
}

function charterOf(
  { content, fingerprint, occupant, platform }: Machine,
  options: HostOptions<AnyGame>,
  hooks: ServerHooks,
): Charter {
  return {
    matchId: bytesToHex(platform.randomBytes(16)),
    seatPass: bytesToHex(platform.randomBytes(16)),
    host: fingerprint,
    contentHash: content.hash,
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
    passwordKey: occupant.passwordKey,
    house: { ...NO_HOUSE_RULES, verifiedOnly: options.verifiedOnly ?? false, ...hooks.house },
    listing: { visibility: "offline", isOnLan: false, isShownToFriends: false, title: "", description: "", tags: [] },
  };
}
