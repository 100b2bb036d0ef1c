/** Who is asking to come in, or is in. */
export interface Identity {
  readonly name: string;
  readonly key: string;
  readonly verified: boolean;
  /** The id of a verified player's account. */
  readonly account?: string | undefined;
  readonly address?: string | undefined;
  /** The keys of its browser's other tabs. That is its own word, so they count against it and for nothing else. */
  readonly otherKeys?: readonly string[] | undefined;
}
