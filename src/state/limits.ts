/** The largest snapshot that is written, read or decompressed. */
export const MAX_SNAPSHOT_BYTES = 256 * 2 ** 20;

// Engines abort the process, rather than throw, not far above these two.
/** Objects of any kind in one state, and also the keys of one object. */
export const MAX_OBJECTS = 2 ** 23;
export const MAX_ARRAY_LENGTH = 2 ** 26;
