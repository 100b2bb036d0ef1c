// The entry point `lockstride/ui`. Importing it in a page defines the elements.

import type { ScreenEvents } from "./ui/events.ts";
import { Screen } from "./ui/kit/screen.ts";
import { LockstrideBans } from "./ui/match/bans.ts";
import { LockstrideChat } from "./ui/match/chat.ts";
import { LockstrideDesync } from "./ui/match/desync.ts";
import { LockstrideHandOver } from "./ui/match/hand-over.ts";
import { LockstrideInvite } from "./ui/match/invite.ts";
import { LockstrideLobby } from "./ui/match/lobby.ts";
import { LockstrideMatch } from "./ui/match/match.ts";
import { LockstrideNetwork } from "./ui/match/network.ts";
import { LockstrideNotices } from "./ui/match/notices.ts";
import { LockstridePlayers } from "./ui/match/players.ts";
import { LockstrideReconnect } from "./ui/match/reconnect.ts";
import { LockstrideReplay } from "./ui/match/replay.ts";
import { LockstrideAccount } from "./ui/menu/account.ts";
import { LockstrideFriends } from "./ui/menu/friends.ts";
import { LockstrideGames } from "./ui/menu/games.ts";
import { LockstrideHost } from "./ui/menu/host.ts";
import { LockstrideMenu } from "./ui/menu/menu.ts";
import { LockstrideName } from "./ui/menu/name.ts";
import { LockstridePassword } from "./ui/menu/password.ts";
import { LockstrideProgress } from "./ui/menu/progress.ts";
import { LockstrideQueue } from "./ui/menu/queue.ts";
import { LockstrideRelay, LockstrideRelayChoice } from "./ui/menu/relay.ts";
import { LockstrideSignIn } from "./ui/menu/sign-in.ts";

export type { AnyMatch, ScreenEvents } from "./ui/events.ts";
export type { HostChoices } from "./ui/menu/host.ts";
export { askAboutRelay } from "./ui/menu/relay.ts";
export type { SignedIn } from "./ui/menu/sign-in.ts";
export { defaultTexts, explainError, setTexts, type Texts } from "./ui/texts.ts";
export type {
  LockstrideAccount,
  LockstrideBans,
  LockstrideChat,
  LockstrideDesync,
  LockstrideFriends,
  LockstrideGames,
  LockstrideHandOver,
  LockstrideHost,
  LockstrideInvite,
  LockstrideLobby,
  LockstrideMatch,
  LockstrideMenu,
  LockstrideName,
  LockstrideNetwork,
  LockstrideNotices,
  LockstridePassword,
  LockstridePlayers,
  LockstrideProgress,
  LockstrideQueue,
  LockstrideReconnect,
  LockstrideRelay,
  LockstrideRelayChoice,
  LockstrideReplay,
  LockstrideSignIn,
};

const ELEMENTS = {
  "lockstride-account": LockstrideAccount,
  "lockstride-bans": LockstrideBans,
  "lockstride-chat": LockstrideChat,
  "lockstride-desync": LockstrideDesync,
  "lockstride-friends": LockstrideFriends,
  "lockstride-games": LockstrideGames,
  "lockstride-hand-over": LockstrideHandOver,
  "lockstride-host": LockstrideHost,
  "lockstride-invite": LockstrideInvite,
  "lockstride-lobby": LockstrideLobby,
  "lockstride-match": LockstrideMatch,
  "lockstride-menu": LockstrideMenu,
  "lockstride-name": LockstrideName,
  "lockstride-network": LockstrideNetwork,
  "lockstride-notices": LockstrideNotices,
  "lockstride-password": LockstridePassword,
  "lockstride-players": LockstridePlayers,
  "lockstride-progress": LockstrideProgress,
  "lockstride-queue": LockstrideQueue,
  "lockstride-reconnect": LockstrideReconnect,
  "lockstride-relay": LockstrideRelay,
  "lockstride-relay-choice": LockstrideRelayChoice,
  "lockstride-replay": LockstrideReplay,
  "lockstride-sign-in": LockstrideSignIn,
};

type Elements = { [Tag in keyof typeof ELEMENTS]: InstanceType<(typeof ELEMENTS)[Tag]> };

declare global {
  interface HTMLElementTagNameMap extends Elements {}
  interface GlobalEventHandlersEventMap extends ScreenEvents {}
}

if (globalThis.customElements) for (const [tag, kind] of Object.entries(ELEMENTS)) Screen.register(tag, kind);
