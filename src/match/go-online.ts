// Taking a match online, which `host` does at its start and `match.open` later.

import { invalidOption, LockstrideError } from "../base/errors.ts";
import { cleanText } from "../base/text.ts";
import { coordinatorOf } from "../connect/coordinator-url.ts";
import { passwordKey } from "../lockstep/shared/password.ts";
import { DEFAULT_PORT } from "../online/target.ts";
import type { OpenOptions } from "../options/options.ts";
import { MAX_TITLE_LENGTH } from "../wire/coordinator.ts";
import { masterOf, sealNow } from "./orders.ts";
import type { RunningMatch } from "./parts.ts";

interface Extras {
  /** A browser without a coordinator is no failure. */
  readonly mayStayOffline?: boolean;
  readonly isOnLan?: boolean | undefined;
  /** The match was in play on the page before this one, and would be lost by a failure. */
  readonly isRehosted?: boolean;
  /** A fleet has set it up. Its players know where it is, so it need not wait for its code. */
  readonly isPlaced?: boolean | undefined;
  /** See `FirstGame`. */
  readonly cameByName?: boolean | undefined;
}

/** Opens the port and registers the match. On failure it is offline again, as it was. */
export async function goOnline(
  match: RunningMatch,
  options: OpenOptions,
  { mayStayOffline, isOnLan, isPlaced, isRehosted, cameByName = false }: Extras,
): Promise<void> {
  const { networking, peer, settings, timeline } = match;
  const publisher = networking.publisher!;
  const { dialler, platform, rules, self } = peer.context;
  const { port = DEFAULT_PORT, bind, relay, password, account } = options;
  const coordinator = coordinatorOf(platform, options.coordinator ?? account?.coordinator);
  const verifiedOnly = options.verifiedOnly ?? settings.config.house.verifiedOnly;
  if (verifiedOnly && !coordinator) throw invalidOption("verifiedOnly needs the option coordinator. Give its URL.");
  const visibility = options.visibility ?? (coordinator ? "invite" : "lan");
  if (visibility !== "lan" && !coordinator) {
    throw invalidOption(`The visibility "${visibility}" needs the option coordinator. Give its URL, or use "lan".`);
  }
  const socket = await platform.openSocket({ port, bind });
  if (peer.closedBy || (socket.port === null && visibility === "lan")) {
    await socket.close();
    if (peer.closedBy) throw peer.closedBy;
    if (mayStayOffline && !options.visibility) return;
    throw invalidOption(
      'A browser has no port to be joined at. Give a coordinator, and the visibility "invite" or "public".',
    );
  }

  const offline = settings.config;
  const hostName = account?.username ?? timeline.ownSeat?.name ?? self.options.name;
  const title = options.title ?? (hostName ? `${hostName}'s game` : rules.name).slice(0, MAX_TITLE_LENGTH);
  settings.amend({
    maxPlayers: options.maxPlayers ?? offline.maxPlayers,
    passwordKey: password === undefined ? offline.passwordKey : password ? passwordKey(password) : undefined,
    house: { ...offline.house, verifiedOnly },
    listing: {
      visibility,
      isOnLan: isOnLan ?? visibility !== "invite",
      isShownToFriends: options.showToFriends ?? false,
      title: cleanText(title),
      description: cleanText(options.description ?? ""),
      tags: (options.tags ?? []).map(cleanText),
      successorSecret: visibility === "lan" ? undefined : publisher.successorSecretFor(offline),
    },
  });
  networking.mux.attach(socket);
  networking.start({ coordinator, bind, relay, token: account?.token });
  if (!coordinator || isPlaced) return;
  try {
    const username = await (isRehosted
      ? publisher.renewContact(coordinator, settings)
      : publisher.firstContact(coordinator));
    if (username !== undefined) {
      const { seating } = masterOf(match, "go online");
      peer.call(() => seating.verifyOwnSeat(username, dialler.coordinator?.verificationKey()?.account, cameByName));
      if (!timeline.session.hasGame) sealNow(match);
    }
  } catch (error) {
    if (peer.closedBy) throw error;
    // A server starts unattended, perhaps before its coordinator does. A LAN game for guests can do without one.
    const canWait = offline.dedicated || isRehosted || (visibility === "lan" && !account && !verifiedOnly);
    if (canWait && error instanceof LockstrideError && error.code === "unreachable") {
      platform.warn(
        `${error.message} The ${offline.dedicated ? "server" : "match"} goes on, and registers when it can.`,
      );
      return;
    }
    settings.replace(offline, settings.lists);
    await publisher.withdraw();
    throw error;
  }
}
