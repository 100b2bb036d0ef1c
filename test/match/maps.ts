import type { Context } from "lockstride";
import { expect } from "vitest";
import { diary, diaryGame } from "./harness.ts";

export const KB = 1000;

/** Bytes that do not compress, so that traffic shows what was sent. The first is the seed. */
export function noise(length: number, seed: number) {
  let state = seed;
  const bytes = new Uint8Array(length).fill(seed);
  for (let at = 1; at < length; at++) {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) | 0;
    bytes[at] = state >>> 24;
  }
  return bytes;
}

const tiles = noise(100 * KB, 9);

/** Every map shares its tiles with the others. */
export const mapOf = (number: number) => ({ map: noise(100 * KB, number), tiles });

/** Its state says which map `setup` saw, and which the latest tick did. */
export const mapGame = diaryGame({
  setup: (ctx: Context) => ({ ...diary.setup(ctx), madeOn: ctx.content.map?.[0], playedOn: undefined }),
  step(state: { playedOn: unknown }, ctx: Context) {
    state.playedOn = ctx.content.map?.[0];
  },
});

/** Each of them plays on that map, and none was repaired to get there. */
export async function expectPlayOn(table, number: number, matches = table.matches) {
  await table.until(() => matches.every(({ status, tick }) => status === "running" && tick > 0));
  await table.expectInSync(matches);
  for (const { state, heard } of matches) {
    expect(state).toMatchObject({ madeOn: number, playedOn: number });
    expect(heard.desync).toEqual([]);
  }
}
