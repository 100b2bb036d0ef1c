/** The id of a rule in docs/validation.md. `stats.dropped` counts refusals by it. */
export type RuleId =
  | `D${1 | 2 | 3 | 4}`
  | `P${1 | 2 | 3 | 4 | 5 | 6 | 7 | 8}`
  | `C${1 | 2 | 3 | 4 | 5 | 6 | 7 | 8}`
  | `T${1 | 2 | 3 | 4 | 5}`
  | `M${1 | 2 | 3 | 4 | 5 | 6 | 7 | 8 | 9}`;

/** Why a command was skipped. */
export interface Refusal {
  readonly rule: RuleId;
  readonly reason: string;
}
