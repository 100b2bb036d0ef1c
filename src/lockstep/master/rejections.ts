// What a master tells a peer that it turns away or removes.

import { cleanText } from "../../base/text.ts";
import type { LeaveReason } from "../../game/types.ts";
import { MAX_BAN_REASON_LENGTH } from "../../wire/limits.ts";
import type { Message } from "../../wire/messages.ts";
import { KICK_BAR_MS } from "../session/system-commands.ts";
import type { Ban } from "../shared/access-lists.ts";

export const KICK_BAR_SECONDS = KICK_BAR_MS / 1000;

export type Rejection = Omit<Message<"refusal">, "kind">;

export const REPLACED: Rejection = {
  code: "replaced",
  reason: "This seat was taken back from another tab or process with the same identity, which replaced this one.",
};

const CANNOT_ADMIT = "The player who hosts this match now cannot let anyone new in.";
export const NO_ADMIT: Rejection = {
  code: "not-allowed",
  reason: CANNOT_ADMIT,
  detail: { case: "not-admitted", words: CANNOT_ADMIT },
};

export const FAREWELLS: Partial<Record<LeaveReason, Rejection>> = {
  "timed out": {
    code: "timed-out",
    reason: "This machine held up the match for too long and lost its seat. Join again.",
    detail: { case: "held-up" },
  },
  "voted out": {
    code: "kicked",
    reason: "You were voted out by the other players.",
    detail: { case: "voted-out", count: KICK_BAR_SECONDS },
  },
};

export function banned({ reason }: Ban): Rejection {
  const words = cleanText(reason ?? "").slice(0, MAX_BAN_REASON_LENGTH);
  return { code: "banned", reason: `You are banned from this match${words ? `: ${words}` : "."}`, detail: { words } };
}
