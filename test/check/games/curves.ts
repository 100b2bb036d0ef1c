export function falloff(distance: number): number {
  return distance ** 1.5; // damage
}

export function compound(account: { gold: number }): void {
  account.gold **= 1.01; // gold
}
