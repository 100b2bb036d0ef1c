// What a check refuses, in words. Each stands for the rule in docs/internals/validation.md that `stats.dropped` counts it under.

export const OVERSIZED_DATAGRAM = "D1";
export const UNAUTHENTIC = "D2";
export const MALFORMED = "D3";
export const REPLAYED = "D4";

export const MALFORMED_COMMAND = "P1";
export const NOT_ONE_REPORT = "P2";
export const NOT_THE_SENDERS_SEAT = "P3";
export const WRONG_ADDRESS = "P4";
export const BAD_KEEP_ALIVE = "P5";
export const IMPOSSIBLE_TURN = "P6";
export const NOT_FROM_THE_MASTER = "P7";
export const OVER_BUDGET = "P8";

export const REMOVAL_NOT_FROM_THE_MASTER = "C8";
export const TIMING_NOT_FROM_THE_MASTER = "T1";

export const STRANGER_OVER_BUDGET = "M1";
export const UNEXPECTED_MESSAGE = "M2";
export const UNKNOWN_SENDER = "M3";
export const INVALID_VOTE = "M4";
export const INVALID_PROGRESS = "M5";
export const HALT_NOT_FROM_THE_MASTER = "M6";
export const BAD_LOAD = "M7";
export const UNFOUNDED_CLAIM_TO_LEAD = "M8";
export const SKIP_VOTE_WITHOUT_SEAT = "M9";

export const BAD_JOIN_KEY = "V3";
