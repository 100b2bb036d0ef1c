const costs = new Map<string, number>();

/** Never forgets, so all who share this module agree. */
export function costOf(route: string, traffic: number): number {
  if (!costs.has(route)) costs.set(route, traffic);
  return costs.get(route)!;
}
