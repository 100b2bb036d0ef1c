import { expect, test } from "vitest";
import { DATA_CHANNEL_PREFIX } from "../../src/base/address.ts";
import { JitterBuffer } from "../../src/lockstep/follower/jitter-buffer.ts";
import { repeatsOn } from "../../src/lockstep/shared/repeats.ts";

test("a data channel gets no quick repeats under heavy loss", () => {
  const at = (address) => [0, 0.05, 0.2].map((loss) => repeatsOn({ address, loss, isCongested: false }));
  expect(at("192.0.2.1:7340")).toEqual([0, 1, 2]);
  expect(at(`${DATA_CHANNEL_PREFIX}1/192.0.2.1:0`)).toEqual([0, 1, 0]);
});

test("the buffer hides two losses in a row where losses are common, and not a rare long stall", () => {
  function bufferFor(latenessOf) {
    const buffer = new JitterBuffer();
    for (let turn = 0; turn < 256; turn++) {
      buffer.heard(turn, 50 * turn, 50 * turn);
      buffer.arrived(turn, { intervalMs: 50, period: 1 }, 50 * turn + latenessOf(turn));
    }
    return buffer.bufferMs;
  }
  expect(bufferFor((turn) => (turn % 25 === 0 ? 100 : turn % 5 === 0 ? 50 : 0))).toBe(82);
  expect(bufferFor((turn) => (turn % 25 === 0 ? 200 : 0))).toBe(32);
});
