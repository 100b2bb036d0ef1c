import { setTimeout as sleep } from "node:timers/promises";
import { now } from "../test/processes/remote.ts";
import { kill, type Peer, playTogether, portOf, until } from "../test/processes/rig.ts";
import { print } from "./figures.ts";
import { BIG_WORLD, onSockets, worstLatenessMs } from "./sockets.ts";
import { timeTakeover } from "./takeover.ts";

const OUTAGE_MS = 10_000;
const GIVE_UP_MS = 30_000;
const TARGETS_MS = { outage: 2000, kill: 3000, leave: 500, repair: 1300 };

/** Until a command that was given during the outage has run on its sender, which has then caught up too. */
function measureOutage(): Promise<void> {
  return onSockets(async (rig, proxy) => {
    const [, player] = await rig.seat(3);
    const port = await portOf(player);
    await proxy.cut(port, true);
    await player.send(1);
    await sleep(OUTAGE_MS);
    const mendedAt = await proxy.cut(port, false);
    await until([player], ({ status, notes }) => status === "running" && notes.length === 1);
    await playTogether([player], 2);
    const ranAt = (await player.commands())[0]!.ranAt!;
    const inPlay = (await player.ticks(ranAt - 1)).find(({ status }) => status === "running")!;
    print(`back in play after ${OUTAGE_MS / 1000} s of outage`, inPlay.at - mendedAt, "ms", TARGETS_MS.outage);
  });
}

function measureTakeover(label: string, end: (host: Peer) => Promise<void>, targetMs: number): Promise<void> {
  return onSockets(async (rig) => print(label, await timeTakeover(await rig.seat(4), end), "ms", targetMs));
}

/** From the change to a unit until that machine is running again with the host's checksum. */
function measureRepair(): Promise<void> {
  return onSockets(async (rig) => {
    const [host, victim, bystander] = await rig.seat(3, BIG_WORLD);
    const corruptedAt = await victim.corrupt();
    let repairedAt: number | undefined;
    await until([host], ({ mishaps }) => mishaps.length > 0);
    while (repairedAt === undefined) {
      await playTogether([host, victim], 10);
      if (now() - corruptedAt > GIVE_UP_MS) throw new Error("The machine was never repaired.");
      const ticks = await victim.ticks(corruptedAt);
      const truth = new Map((await host.ticks()).map(({ tick, checksum }) => [tick, checksum]));
      repairedAt = ticks.find(({ tick, checksum, status }) => status === "running" && truth.get(tick) === checksum)?.at;
    }
    print("repair of 10,000 units", repairedAt - corruptedAt, "ms", TARGETS_MS.repair);
    print("the others' latest tick meanwhile", await worstLatenessMs([host, bystander], corruptedAt), "ms late");
  });
}

export async function run(): Promise<void> {
  console.log("Recovery");
  await measureOutage();
  await measureTakeover("takeover after the host is killed", kill, TARGETS_MS.kill);
  await measureTakeover("takeover after the host's leave()", (host) => host.leave(), TARGETS_MS.leave);
  await measureRepair();
}
