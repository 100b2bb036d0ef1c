// The hook for `deterministicGlobals`. The code behind it includes `math`, so a page fetches it only for such a game.

/** Runs rules while `Math.random` is `random`, the clocks stand at `elapsedMs`, and `Math`'s functions are `math`'s. */
export type GlobalsScope = <T>(random: () => number, elapsedMs: number, rules: () => T) => T;

export let withGlobals: GlobalsScope = () => {
  throw new Error("the code for deterministicGlobals is not loaded");
};

export function useGlobalsScope(scope: GlobalsScope): void {
  withGlobals = scope;
}
