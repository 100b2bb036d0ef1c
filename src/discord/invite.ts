import { type ActivitySdk, refusedBy } from "./sdk.ts";

/**
 * Opens Discord's invite dialog. In a direct message, and for a player who may not invite to the channel, it opens
 * Discord's dialog for sharing a link, with `message`.
 *
 * @example
 * button.onclick = () => inviteToActivity(sdk, "Come and race me!");
 */
export async function inviteToActivity(sdk: ActivitySdk, message: string = document.title): Promise<void> {
  const share = (): Promise<unknown> => sdk.commands.shareLink({ message }).catch(refusedBy("to share a link"));
  await (sdk.guildId === null ? share() : sdk.commands.openInviteDialog().catch(share));
}
