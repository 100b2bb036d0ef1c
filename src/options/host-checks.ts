import { MAX_PERIOD } from "../lockstep/session/timing.ts";
import { MAX_DESCRIPTION_LENGTH, MAX_TITLE_LENGTH } from "../wire/coordinator.ts";
import { MAX_PLAYERS, MAX_SPECTATORS } from "../wire/limits.ts";
import {
  type Check,
  content,
  flag,
  MACHINE_CHECKS,
  NETWORK_CHECKS,
  object,
  oneOf,
  tags,
  text,
  whole,
} from "./check-options.ts";

export const OPEN_CHECKS: Record<string, Check> = {
  ...NETWORK_CHECKS,
  visibility: oneOf("lan", "invite", "public"),
  port: whole(0, 0xffff),
  maxPlayers: whole(1, MAX_PLAYERS),
  verifiedOnly: flag,
  showToFriends: flag,
  title: text(0, MAX_TITLE_LENGTH),
  description: text(0, MAX_DESCRIPTION_LENGTH),
  tags,
};

export const HOST_CHECKS: Record<string, Check> = {
  ...MACHINE_CHECKS,
  ...OPEN_CHECKS,
  dedicated: flag,
  visibility: oneOf("offline", "lan", "invite", "public"),
  maxSpectators: whole(0, MAX_SPECTATORS),
  lobby: flag,
  pacing: oneOf("flow", "strict"),
  batched: flag,
  sendPeriod: whole(1, MAX_PERIOD),
  onDesync: oneOf("repair", "ask"),
  seatHoldMs: whole(0, 2 ** 39),
  controls: oneOf("everyone", "admins"),
  uploadSlots: whole(1, MAX_PLAYERS),
  uploadBytesPerSecond: whole(1000, 2 ** 39),
  seed: (value) => (typeof value === "string" || Number.isFinite(value) ? undefined : "a finite number or a string"),
  options: object,
  content,
  save: (value) => object(value) && "the bytes that match.save() returned",
};
