// What a page and its coordinator agree on for Discord.

export const ACTIVITY_PATH = "v1/discord/activity";
const KEY_PREFIX = "discord:";

/** The key, as for `joinOrHost`, of an Activity's match. */
export function activityKeyOf(instance: string): string {
  return KEY_PREFIX + instance;
}

export function isActivityKey(key: string | undefined): key is string {
  return key?.startsWith(KEY_PREFIX) ?? false;
}
