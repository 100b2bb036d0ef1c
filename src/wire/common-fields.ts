import { t } from "../game/fields.ts";
import { MAX_SNAPSHOT_BYTES } from "../state/snapshot.ts";
import { MAX_NAME_LENGTH, MAX_SEAT } from "./limits.ts";

export const uint8 = t.int(0, 0xff);
export const uint32 = t.int(0, 0xffff_ffff);
/** A turn's or a command's number, or a time in milliseconds. */
export const counter = t.int(0, 2 ** 40 - 1);
export const seatNumber = t.int(0, MAX_SEAT);
export const playerName = t.string(MAX_NAME_LENGTH);
export const fingerprint = t.string(32);
export const bulk = t.bytes(MAX_SNAPSHOT_BYTES);
