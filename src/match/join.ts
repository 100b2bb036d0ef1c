// Builds a match on a machine that joins one.

import { formatAddress } from "../base/address.ts";
import { LockstrideError } from "../base/errors.ts";
import { type Platform, platformFor } from "../base/platform.ts";
import { fetchJoinKey } from "../connect/account-requests.ts";
import { rulebookOf } from "../game/rulebook.ts";
import type { AnyGame } from "../game/types.ts";
import { Caller } from "../lockstep/follower/caller.ts";
import { Prover } from "../lockstep/follower/prover.ts";
import { addressDestination, InviteDestination } from "../online/destinations.ts";
import { type JoinTarget, parseTarget } from "../online/target.ts";
import { checkOptions, invalidOption, JOIN_CHECKS } from "../options/check-options.ts";
import type { JoinOptions } from "../options/options.ts";
import { contentFetchOf } from "./content.ts";
import { EventDispatcher } from "./event-dispatcher.ts";
import { coordinatorOf } from "./go-online.ts";
import { LiveMatch } from "./live-match.ts";
import { Lobby } from "./lobby.ts";
import type { Match } from "./match.ts";
import { occupantOf } from "./occupant.ts";

/** In groups like a code, or in capitals. Looking it up as a host would blame the network, and tell it most of the code. */
const MISTYPED_INVITE = /^(\w{3,5}(-\w{3,5}){2}|[A-Z\d-]{6,16})$/;

/** The match can lead only once `equipToLead` has had it, here or later. */
export async function followMatch<G extends AnyGame>(
  game: G,
  target: JoinTarget,
  options: JoinOptions<G>,
  defaultPlatform: Platform,
  equip?: (match: LiveMatch) => void,
): Promise<Match<G>> {
  const rules = rulebookOf(game);
  const where = parseTarget(target);
  checkOptions("join", options, JOIN_CHECKS);
  const { signal } = options;
  const cancelled = () => new LockstrideError("aborted", "Joining was cancelled.", { cause: signal?.reason });
  if (signal?.aborted) throw cancelled();

  const platform = platformFor(options.platform, defaultPlatform);
  const { account } = options;
  const linked = "code" in where ? where.coordinator : undefined;
  const coordinator = coordinatorOf(platform, options.coordinator ?? linked ?? account?.coordinator);
  // Anyone can write a link, so the coordinator that it names is not shown the token.
  const isTrusted =
    options.coordinator !== undefined || coordinator?.href === coordinatorOf(platform, account?.coordinator)?.href;
  if ("code" in where && !coordinator) {
    throw invalidOption(
      `${where.code} is an invite code, which needs the option coordinator. Give the URL that the host uses; or, for a host of that name, add its port.`,
    );
  }
  if (coordinator && typeof target === "string" && !("code" in where) && MISTYPED_INVITE.test(target.trim())) {
    throw new LockstrideError(
      "unknown-invite",
      `${target.trim()} is no invite code: one has 12 letters and digits. Check it; or, for a host of that name, add its port.`,
    );
  }
  const storage = options.dataDir === undefined ? undefined : platform.openStorage(options.dataDir);
  const place = "code" in where ? where.code : formatAddress(where.host, where.port);
  const occupant = await occupantOf(rules, options, platform, storage, { place });
  const socket = await platform.openSocket({ port: 0, bind: options.bind });
  const resolving = "code" in where ? Promise.resolve([]) : socket.resolve(where.host, where.port, where.secure);
  const addresses = await resolving.catch(async (error: unknown) => {
    occupant.remembered?.release();
    await socket.close();
    throw error;
  });

  const dispatcher = new EventDispatcher(platform, rules, occupant, storage);
  const { machine, networking } = dispatcher;
  networking.mux.attach(socket);
  networking.start({
    coordinator,
    bind: options.bind,
    relay: options.relay,
    token: isTrusted ? account?.token : undefined,
  });
  machine.prover =
    account && new Prover(machine, (master) => fetchJoinKey(platform, account, master, machine.fingerprint));
  const match = new LiveMatch(dispatcher, new Lobby(machine));
  equip?.(match);
  const cancel = () => machine.close(cancelled());
  machine.contentFetch = contentFetchOf(machine, options);
  dispatcher.onProgress = options.onProgress;
  signal?.addEventListener("abort", cancel);
  if (signal?.aborted) cancel();
  const destination =
    "code" in where
      ? new InviteDestination(machine, networking.connector!, where.code)
      : addressDestination(machine, place, addresses);
  machine.assume(new Caller(machine, destination));
  await dispatcher.arrival;
  signal?.removeEventListener("abort", cancel);
  if (!machine.closedBy) return match as unknown as Match<G>;
  await match.leave();
  throw machine.closedBy;
}
