// Sizes that both ends of a link must agree on. docs/validation.md lists them.

export const MAX_COMMAND_BYTES = 64 * 1024;
/** How much of a seat's commands may be on its way and not yet sealed. */
export const WINDOW_COMMANDS = 256;
export const WINDOW_BYTES = 2 * MAX_COMMAND_BYTES;
/** The most of one seat's commands that can wait to run, on its own machine and in a paused match alike. */
export const MAX_WAITING_COMMANDS = 4096;
export const MAX_WAITING_BYTES = 4 * 1024 * 1024;

/** The furthest that a command may name its tick ahead of the one that seals it. Past that it runs at once. */
export const MAX_TICKS_EARLY = 64;

/** How many runs of consecutive refused commands a snapshot names for each player. */
export const MAX_REFUSED_RUNS = 128;

/** How many tabs of one browser can be players that it remembers. */
export const MAX_BROWSER_IDENTITIES = 8;
export const MAX_NAME_LENGTH = 32;
export const MAX_CHAT_LENGTH = 1000;
export const CHAT_PER_SECOND = 5;
export const CHAT_BURST = 50;
export const MAX_LABEL_LENGTH = 64;
export const MAX_REASON_LENGTH = 1000;
export const MAX_TICKET_LENGTH = 8192;
/** How long a joiner may wait at the door for `admit` to be called, and then for its answer. */
export const ADMIT_QUEUE_MS = 5000;
export const ADMIT_TIMEOUT_MS = 10_000;
export const MAX_REPLY_LENGTH = 60_000;
export const MAX_BAN_REASON_LENGTH = 300;
/** For each list of a player-hosted match, since every machine keeps a copy. */
export const MAX_SHARED_LIST_ENTRIES = 500;
export const MAX_SEED_LENGTH = 200;

export const MAX_CONTENT_FILES = 10_000;
export const MAX_CONTENT_NAME_LENGTH = 200;
export const MAX_CONTENT_BYTES = 128 * 1024 * 1024;

export const MAX_PLAYERS = 4000;
/** In a larger match, sparing the master's processor counts for more than hearing news a little sooner. */
export const CROWD = 32;
export const MAX_SPECTATORS = 1000;
export const MAX_SEAT = 2 ** 24 - 1;
export const MAX_SAVE_NUMBER = 999;
