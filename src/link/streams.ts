/** Independent, reliable and ordered. When several have something to send, the lower goes first. */
export const Stream = { messages: 0, turns: 1, transfers: 2 } as const;
export type Stream = (typeof Stream)[keyof typeof Stream];

const KIB = 1024;
const MIB = 1024 * KIB;

export interface StreamLimits {
  /** How far a sender may run ahead of the first byte that is still missing. */
  readonly windowBytes: number;
  readonly backlogBytes: number;
  readonly defaultMessageBytes: number;
}

export const STREAM_LIMITS: readonly StreamLimits[] = [
  { windowBytes: 256 * KIB, backlogBytes: 4 * MIB, defaultMessageBytes: 32 * KIB },
  { windowBytes: 256 * KIB, backlogBytes: 600 * MIB, defaultMessageBytes: 0 },
  { windowBytes: 1 * MIB, backlogBytes: 600 * MIB, defaultMessageBytes: 0 },
];
