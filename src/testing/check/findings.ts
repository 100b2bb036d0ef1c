/** The kinds of fault that `checkDeterminism` tells apart. */
export type FindingKind =
  | "random"
  | "clock"
  | "math"
  | "locale"
  | "sort"
  | "hidden-state"
  | "prediction"
  | "changed-constants"
  | "changed-outside"
  | "invalid-state"
  | "hash"
  | "returned-state"
  | "game-error";

/** One thing that would put machines out of sync, or stop their match. */
export interface Finding {
  readonly kind: FindingKind;
  /** What happened, and what to do about it. A list of places takes several lines. */
  readonly message: string;
  /** When it first happened, counted from the start of its match. 0 is before the first tick. */
  readonly tick: number;
  /** The place in the state that it reached, such as `units[2].hp`. */
  readonly path?: string;
  /** `file:line:column` */
  readonly source?: string;
}

/** What `checkDeterminism` found, and how much it played. */
export interface CheckResult {
  /** Whether nothing was found. */
  readonly ok: boolean;
  readonly findings: readonly Finding[];
  /** How many ticks were played. Fewer than asked for if the game failed. */
  readonly ticks: number;
  /** How many times a copy went on from a snapshot. */
  readonly restores: number;
  /** How many times the game's modules were loaded: 1 unless a loader was given. */
  readonly copies: number;
  /** How many times each command ran, not counting refusals. The check says nothing about one that never did. */
  readonly commands: Readonly<Record<string, number>>;
}

/** One fault often shows in many places, and must not crowd out the others. */
const MAX_OF_A_KIND = 10;

/** Keeps the first finding for each cause. */
export class Findings {
  private readonly byCause = new Map<string, Finding>();

  has(kind: FindingKind): boolean {
    return this.list().some((finding) => finding.kind === kind);
  }

  /** `cause` tells it from others of its kind. A later call can only add the path. */
  add(cause: string, finding: Finding): void {
    const key = `${finding.kind} ${cause}`;
    const earlier = this.byCause.get(key);
    if (!earlier && this.list().filter(({ kind }) => kind === finding.kind).length >= MAX_OF_A_KIND) return;
    const merged = earlier ? { ...earlier, path: earlier.path ?? finding.path } : finding;
    const known = Object.entries(merged).filter(([, value]) => value !== undefined);
    this.byCause.set(key, Object.fromEntries(known) as unknown as Finding);
  }

  list(): Finding[] {
    return [...this.byCause.values()];
  }
}
