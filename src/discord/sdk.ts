import { LockstrideError } from "../base/errors.ts";

/** What Lockstride uses of a `DiscordSDK` from `@discord/embedded-app-sdk`. */
export interface ActivitySdk {
  readonly clientId: string;
  readonly instanceId: string;
  readonly guildId: string | null;
  ready(): Promise<void>;
  readonly commands: {
    authorize(request: {
      client_id: string;
      response_type: "code";
      state: string;
      prompt: "none";
      scope: "identify"[];
    }): Promise<{ code: string }>;
    authenticate(request: { access_token: string }): Promise<unknown>;
    openInviteDialog(): Promise<unknown>;
    shareLink(request: { message: string }): Promise<unknown>;
  };
}

/** The SDK rejects with a plain `{ code, message }`. */
export function refusedBy(command: string): (cause: unknown) => never {
  return (cause) => {
    const message = `Discord refused ${command}: ${Object(cause).message ?? "it gave no reason"}`;
    throw new LockstrideError("not-allowed", message, { cause });
  };
}
