// What the Node and the browser entry points have in common.

export type { Account, AccountToken, Credentials, Friend, SignInOptions, SignUpOptions } from "./accounts/account.ts";
export type { BrowseOptions, GameEntry } from "./accounts/browse.ts";
export { type ErrorCode, LockstrideError } from "./base/errors.ts";
export type { DesyncReport } from "./files/report/read.ts";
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
  InputOf,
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
export type { Speed } from "./lockstep/session/timing.ts";
export type { Applicant } from "./lockstep/shared/admit.ts";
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
  Predicted,
  PredictedEvents,
} from "./match/match.ts";
export { readSteamLaunch, steamConnectString } from "./online/steam-launch.ts";
export type { HostOptions, JoinOptions, JoinProgress, OpenOptions } from "./options/options.ts";
export type { FindMatchOptions, JoinOrHostOptions, Queue, SearchProgress } from "./options/queues.ts";
export { describeFile, type FileDescription } from "./replay/describe-file.ts";
export type { Replay } from "./replay/open.ts";
