// The work that both systems are given: heroes who run where their players steer.

export const TICK_RATE = 60;
export const TICK_MS = 1000 / TICK_RATE;

/** `change` counts a player's changes of input, so that the state says which of them it shows. */
export interface Input {
  readonly x: number;
  readonly y: number;
  readonly change: number;
}

export interface Hero {
  x: number;
  y: number;
  change: number;
}

export const newHero = (): Hero => ({ x: 0, y: 0, change: 0 });

export function steer(hero: Hero, { x, y, change }: Input): void {
  hero.x += x;
  hero.y += y;
  hero.change = change;
}
