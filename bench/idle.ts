import { setTimeout as sleep } from "node:timers/promises";
import { portOf } from "../test/processes/rig.ts";
import { print } from "./figures.ts";
import { onSockets } from "./sockets.ts";

const PLAYERS = 8;
const SETTLE_MS = 1000;
const WINDOW_MS = 20_000;
const TARGET_BYTES_PER_SECOND = { sent: 500, received: 1300 };

export async function run(): Promise<void> {
  console.log(`Traffic of ${PLAYERS} idle players, IP headers and standby links included`);
  for (const units of [10, 10_000]) {
    await onSockets(async (rig, proxy) => {
      const ports = await Promise.all((await rig.seat(PLAYERS, { options: { units } })).map(portOf));
      const read = () => Promise.all(ports.map((port) => proxy.traffic(port)));
      await sleep(SETTLE_MS);
      const before = await read();
      await sleep(WINDOW_MS);
      const after = await read();
      for (const way of ["sent", "received"] as const) {
        const [host, ...players] = after.map((end, seat) => {
          return ((end[way] - before[seat]![way]) * 1000) / (end.at - before[seat]!.at);
        });
        print(
          `${units} units, ${way} by the busiest player`,
          Math.max(...players),
          "B/s",
          TARGET_BYTES_PER_SECOND[way],
        );
        print(`${units} units, ${way} by the host`, host!, "B/s");
      }
    });
  }
}
