// Builds a match on a machine that joins one.

import { formatAddress } from "../base/address.ts";
import { invalidOption, LockstrideError } from "../base/errors.ts";
import { extrasOf, type Platform, platformFor } from "../base/platform.ts";
import { fetchJoinKey } from "../connect/account-requests.ts";
import { coordinatorOf } from "../connect/coordinator-url.ts";
import { rulebookOf } from "../game/rulebook.ts";
import type { AnyGame } from "../game/types.ts";
import type { Master } from "../lockstep/master/master.ts";
import type { Peer } from "../lockstep/peer.ts";
import { addressDestination, InviteDestination, type KnownHolder } from "../online/destinations.ts";
import { type JoinTarget, parseTarget } from "../online/target.ts";
import { checkOptions, JOIN_CHECKS } from "../options/check-options.ts";
import type { JoinOptions } from "../options/options.ts";
import { contentSourcesOf } from "./content.ts";
import { LiveMatch } from "./live-match.ts";
import type { Match } from "./match.ts";
import { buildMatch, type WorkerExtras } from "./parts.ts";
import { playerFor } from "./player.ts";

/** In groups like a code, or in capitals. Looking it up as a host would blame the network, and tell it most of the code. */
const MISTYPED_INVITE = /^(\w{3,5}(-\w{3,5}){2}|[A-Z\d-]{6,16})$/;

/** The match can lead only once `equipToLead` has had it, here or later. */
export async function followMatch<G extends AnyGame, View = unknown>(
  game: G,
  target: JoinTarget,
  options: JoinOptions<G>,
  defaultPlatform: Platform,
  known?: KnownHolder,
  leading?: { readonly role: typeof Master; equip(match: LiveMatch): void },
): Promise<Match<G, View>> {
  const rules = rulebookOf(game);
  const where = parseTarget(target);
  checkOptions("join", options, JOIN_CHECKS);
  const { signal } = options;
  const cancelled = () => new LockstrideError("aborted", "Joining was cancelled.", { cause: signal?.reason });
  if (signal?.aborted) throw cancelled();

  const platform = platformFor(options.platform, defaultPlatform);
  if (options.worker)
    return extrasOf<WorkerExtras>(platform).withWorker!(platform, rules, options, (rest) =>
      followMatch<G, View>(game, target, rest, platform, known, leading),
    );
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
  const player = await playerFor(rules, options, platform, storage, { place });
  const socket = await platform.openSocket({ port: 0, bind: options.bind });
  const resolving = "code" in where ? Promise.resolve([]) : socket.resolve(where.host, where.port, where.secure);
  const addresses = await resolving.catch(async (error: unknown) => {
    player.remembered?.release();
    await socket.close();
    throw error;
  });

  const parts = buildMatch({
    ...{ platform, rules, player, storage, predict: options.predict, onProgress: options.onProgress },
    contentSources: contentSourcesOf(platform, options),
    known,
    fetchJoinKey: account && ((master) => fetchJoinKey(platform, account, master, peer.context.self.fingerprint)),
  });
  const peer: Readonly<Peer> = parts.peer;
  const { events, networking } = parts;
  networking.mux.attach(socket);
  networking.start({
    coordinator,
    bind: options.bind,
    relay: options.relay,
    token: isTrusted ? account?.token : undefined,
  });
  if (leading) peer.enableLeading(leading.role);
  const arrival = new Promise<LiveMatch | undefined>((resolve) => {
    events.signals.on("closed", () => resolve(undefined));
    events.signals.on("joined", (joined) => {
      const match = new LiveMatch({ ...parts, ...joined });
      leading?.equip(match);
      resolve(match);
    });
  });

  const cancel = (): void => peer.close(cancelled());
  signal?.addEventListener("abort", cancel);
  if (signal?.aborted) cancel();
  peer.join(
    "code" in where
      ? new InviteDestination(peer.context, networking.connector!, where.code, known)
      : addressDestination(peer.context.endpoint, place, addresses, socket.port === null),
  );
  const match = await arrival;
  signal?.removeEventListener("abort", cancel);
  if (!peer.closedBy) return match as unknown as Match<G, View>;
  await parts.leave();
  throw peer.closedBy;
}
