import { runRules } from "lockstride/worker";
import game from "./game.ts";

let lastPlaces: Int32Array | undefined;

runRules(game, {
  view({ places, noise }) {
    // A buffer that was handed over is empty here.
    const wasTransferred = lastPlaces?.length === 0;
    lastPlaces = places.slice();
    return { places: lastPlaces, noise, wasTransferred };
  },
});

addEventListener("message", ({ data }) => {
  if (data === "throw") throw new Error("out of memory");
});
