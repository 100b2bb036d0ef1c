const LABEL_WIDTH = 44;

/** Prints a figure, and whether it stays within its target if it has one. */
export function print(label: string, value: number, unit: string, atMost?: number): void {
  const shown = Math.abs(value) < 10 ? Number(value.toFixed(2)) : Math.round(value);
  const verdict = atMost === undefined ? "" : ` (target ${atMost}: ${value <= atMost ? "met" : "MISSED"})`;
  console.log(`  ${label.padEnd(LABEL_WIDTH)}${shown} ${unit}${verdict}`);
}

/** The smallest of the values that this share of them does not exceed. */
export function percentile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1] ?? Number.NaN;
}
