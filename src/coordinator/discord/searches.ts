import { isActivityKey } from "../../wire/discord.ts";
import type { Visit } from "../accounts/contract.ts";
import { HttpError } from "../http.ts";

/** Why a search may not have its key, if so. An Activity's key is for those who are in it, and their pass is for no other. */
export async function refusalOfKey(key: string | undefined, visit: Visit | undefined): Promise<string | undefined> {
  if (!visit)
    return isActivityKey(key) ? "That key is a Discord Activity's. Call joinActivity from inside it." : undefined;
  if (key !== visit.key) return "This sign-in is for the match of one Discord Activity.";
  try {
    await visit.confirm();
    return undefined;
  } catch (error) {
    if (error instanceof HttpError && error.status === 403) return error.message;
    throw error;
  }
}
