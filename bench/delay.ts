import { setTimeout as sleep } from "node:timers/promises";
import { until } from "../test/processes/rig.ts";
import { percentile, print } from "./figures.ts";
import { onSockets, SETTING } from "./sockets.ts";

const SENDERS = 3;
const COMMANDS_EACH = 120;
/** No multiple of a tick, so that the commands meet every moment within one. */
const GAP_MS = 87;
const SETTLE_MS = 2000;
const TARGET_MEDIAN_MS = 140;

async function measure(label: string, conditions: { loss?: number; jitterMs?: number }, target?: number) {
  await onSockets(async (rig, proxy) => {
    await proxy.set(conditions);
    const [, ...senders] = await rig.seat(SENDERS + 1);
    await sleep(SETTLE_MS);
    for (let n = 0; n < SENDERS * COMMANDS_EACH; n++) {
      await Promise.all([senders[n % SENDERS]!.send(n), sleep(GAP_MS / SENDERS)]);
    }
    await until(senders, ({ notes }) => notes.length === SENDERS * COMMANDS_EACH);
    const commands = (await Promise.all(senders.map((sender) => sender.commands()))).flat();
    const delays = commands.map(({ sentAt, ranAt }) => ranAt! - sentAt);
    print(`${label}, median`, percentile(delays, 0.5), "ms", target);
    print(`${label}, 99th percentile`, percentile(delays, 0.99), "ms");
  });
}

export async function run(): Promise<void> {
  console.log(`From send to the command running on the sender ${SETTING}`);
  await measure("clean", {}, TARGET_MEDIAN_MS);
  await measure("5% loss, 10 ms jitter", { loss: 0.05, jitterMs: 10 });
}
