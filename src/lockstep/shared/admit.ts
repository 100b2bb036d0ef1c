/** Who asks to enter, as `admit` sees them. */
export interface Applicant {
  /** A verified player's username. A guest's name is their own wish, and may get a number added. */
  readonly name: string;
  /** A verified player's lasting id, else `null`. */
  readonly id: string | null;
  /** What they gave to `join`. Anyone can send anything. */
  readonly ticket: string | undefined;
  readonly spectator: boolean;
}

/**
 * Only `true` lets in. A string is the reason for refusing.
 *
 * @inline
 */
export type Admit = (applicant: Applicant) => boolean | string | PromiseLike<boolean | string>;
