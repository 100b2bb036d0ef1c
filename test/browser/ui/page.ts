// A game's page. It sets its properties before the elements are defined, as a framework may.
import * as lockstride from "lockstride";
import game from "./game.ts";

// For the worker by which the library keeps time in a hidden tab. It lets no markup through.
Reflect.get(window, "trustedTypes").createPolicy("default", { createScriptURL: (url: string) => url });

const menu = document.querySelector("lockstride-menu")!;
const heard: string[] = [];
const query = new URLSearchParams(location.search);
const given = JSON.parse(query.get("options") ?? "{}");
Object.assign(menu, {
  hostOptions: given,
  joinOptions: { predict: query.has("predict") },
  queue: query.get("queue"),
  game,
});
document.body.addEventListener("lockstride-match", ({ detail: match }) => {
  document.querySelector("lockstride-match")!.match = match;
  Object.assign(window, { match });
});
document.querySelector("button")!.onclick = () => menu.host({ visibility: "offline", lobby: false });
document.querySelector("canvas")!.onclick = () => heard.push("click");
addEventListener("keydown", ({ key }) => heard.push(key));
addEventListener("securitypolicyviolation", ({ violatedDirective, sample }) => {
  // The checksum tries to compile a reader for a busy state, and does without.
  if (!sample.startsWith("Function|")) reportError(new Error(`${violatedDirective}: ${sample}`));
});
Object.assign(window, { heard, game, lockstride, ui: await import("lockstride/ui") });
