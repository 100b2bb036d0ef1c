// A game's page whose menu makes a worker for each match.
import "lockstride/ui";
import { host } from "lockstride";
import game from "./game.ts";

const workers: Worker[] = [];
function worker(): Worker {
  workers.push(new Worker(new URL("./rules.worker.ts", import.meta.url), { type: "module" }));
  return workers.at(-1)!;
}

const menu = document.querySelector("lockstride-menu")!;
Object.assign(menu, {
  coordinator: COORDINATOR,
  hostOptions: { worker, relay: "never", seatHoldMs: 0 },
  joinOptions: { worker, relay: "never", predict: true },
  game,
});
menu.addEventListener("lockstride-match", ({ detail: match }) => {
  document.querySelector("lockstride-match")!.match = match;
  const noises = new Map<number, number>();
  match.on("tick", (tick) => noises.set(tick, match.view.noise));
  const ending = new Promise((resolve) => match.on("closed", (reason, { code }) => resolve(`${code}: ${reason}`)));
  Object.assign(window, { match, noises, ending });
});
Object.assign(window, { game, host, menu, worker, workers });
