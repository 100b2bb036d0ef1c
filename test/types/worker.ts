import { Worker as Thread } from "node:worker_threads";
import { defineGame, host, join } from "lockstride";
import type { LockstrideMenu } from "lockstride/ui";

const game = defineGame({ name: "types", version: "1", setup: () => ({ total: 0 }) });
type View = { sum: number };

export async function workers(menu: LockstrideMenu<typeof game, View>): Promise<void> {
  await host(game, { worker: new Worker("rules.js") });
  await host(game, { worker: new Thread("rules.js") });
  await host(game, { worker: () => new Thread("rules.js") });
  // @ts-expect-error A script's name is no worker.
  await host(game, { worker: () => "rules.js" });

  const match = await join<typeof game, View>(game, "code", { worker: () => new Worker("rules.js") });
  match.predicted.view satisfies View;
  menu.addEventListener("lockstride-match", ({ detail }) => detail.view satisfies View);
}
