/** The id of a rule in docs/internals/validation.md. `stats.dropped` counts refusals by it. */
export type RuleId =
  | `D${1 | 2 | 3 | 4}`
  | `P${1 | 2 | 3 | 4 | 5 | 6 | 7 | 8}`
  | `C${1 | 2 | 3 | 4 | 5 | 6 | 7 | 8 | 9}`
  | `T${1 | 2 | 3 | 4 | 5}`
  | `M${1 | 2 | 3 | 4 | 5 | 6 | 7 | 8 | 9}`
  | `V${1 | 2 | 3 | 4}`;

/** Why a command was skipped. */
export interface Refusal {
  readonly rule: RuleId;
  readonly reason: string;
}

const RULE_COUNTS = { D: 4, P: 8, C: 9, T: 5, M: 9, V: 4 };

/** A count of zero for every rule. */
export function noDrops(): Record<RuleId, number> {
  const ids = Object.entries(RULE_COUNTS).flatMap(([group, count]) =>
    Array.from({ length: count }, (_, index) => `${group}${index + 1}`),
  );
  return Object.fromEntries(ids.map((id) => [id, 0])) as Record<RuleId, number>;
}
