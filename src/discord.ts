// The entry point `lockstride/discord`, for a game that runs as a Discord Activity.

export { inviteToActivity } from "./discord/invite.ts";
export { type ActivityOptions, joinActivity } from "./discord/join-activity.ts";
export type { ActivitySdk } from "./discord/sdk.ts";
