// What the Node and the browser entry points have in common.

export { type ErrorCode, LockstrideError } from "./base/errors.ts";
export { defineGame } from "./game/define.ts";
export {
  type Field,
  type FieldTypes,
  type InputsOf,
  type Shape,
  type TypeTag,
  t,
  type ValueOf,
  type ValuesOf,
} from "./game/fields.ts";
export { math } from "./game/math.ts";
export type {
  AnyGame,
  ArgsOf,
  Command,
  CommandBuilder,
  CommandContext,
  CommandName,
  CommandOf,
  Context,
  EventOf,
  Game,
  GameShapes,
  LeaveReason,
  OptionsOf,
  Player,
  ProfileOf,
  Random,
  ResultOf,
  Rules,
  SendArgs,
  StateOf,
} from "./game/types.ts";
export type { Speed } from "./lockstep/world/timing.ts";
export type { Account, AccountToken, Credentials, Friend, SignInOptions, SignUpOptions } from "./match/account.ts";
export type { BrowseOptions, GameEntry } from "./match/browse.ts";
export type {
  ChatLine,
  Impairment,
  Match,
  MatchEvents,
  MatchNotice,
  MatchPlayer,
  MatchSpectator,
  MatchStats,
  MatchStatus,
  PlayerStats,
} from "./match/match.ts";
export type { HostOptions, JoinOptions, JoinProgress, OpenOptions } from "./match/options.ts";
export { openReplay, type Replay } from "./match/replay/open.ts";
export type { DesyncReport } from "./match/report/read.ts";
export { readSteamLaunch, steamConnectString } from "./match/steam-launch.ts";
