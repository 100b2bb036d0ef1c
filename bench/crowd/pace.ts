// What the sections with many players ask of each, and of their server.

export const ORDER_EVERY_MS = 2000;
/** A server holds its matches if all stay connected at the full tick rate, and orders take no longer than this. */
export const MOST_P99_MS = 260;
