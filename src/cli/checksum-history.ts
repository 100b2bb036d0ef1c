/** How far bots may be apart at the end: over a minute at the highest tick rate. */
const MAX_TICKS_KEPT = 4096;

export type Checksum = number | string;

/** One bot's recent checksums. Bots never stop on the same tick, so they are compared on the last one they share. */
export class ChecksumHistory {
  readonly byTick = new Map<number, Checksum>();

  record(tick: number, checksum: Checksum): void {
    this.byTick.set(tick, checksum);
    if (this.byTick.size > MAX_TICKS_KEPT) this.byTick.delete(this.byTick.keys().next().value!);
  }
}

export function lastCommonTick(histories: readonly ChecksumHistory[]): number | undefined {
  const newestFirst = [...(histories[0]?.byTick.keys() ?? [])].sort((a, b) => b - a);
  return newestFirst.find((tick) => histories.every(({ byTick }) => byTick.has(tick)));
}
