// Turns what the rules emit into pictures, sounds and messages.
import { areAllies } from "../rules/alliances.ts";
import { BUILDINGS, isUnitKind } from "../rules/catalogue.ts";
import type { GameEvent } from "../rules/state.ts";
import type { Camera } from "./camera.ts";
import { FIGHT } from "./draw/marks.ts";
import { colourOf } from "./draw/pen.ts";
import type { Scene } from "./draw/scene.ts";
import { say } from "./hud/messages.ts";
import { play } from "./sound.ts";
import { nameOf, ownArmy, type Source } from "./source.ts";

const MIN_BLAST_PIXELS = 3;

export function react(event: GameEvent, source: Source, { effects, terrain }: Scene, camera: Camera): void {
  const { state, seat } = source;
  if (event.type === "blast") {
    if (event.wreck && state.units.size < 2000) terrain.scorch(event);
    if (!camera.sees(event, event.radius) || event.radius * camera.zoom < MIN_BLAST_PIXELS) return;
    effects.blast(event, event.radius);
    if (event.wreck) play("blast");
    return;
  }
  const isOwn = event.seat === seat;
  const who = isOwn ? "You" : nameOf(state, event.seat);
  const colour = colourOf(state.scores.get(event.seat)?.colour ?? -1);
  switch (event.type) {
    case "income":
      if (isOwn) effects.text(event, `+${event.credits}`, "#7dffdf");
      break;
    case "made":
      // The coach says what to do with it.
      if (isOwn && !isUnitKind(event.kind)) play("good");
      break;
    case "alarm":
      if (isOwn) effects.ping(event, FIGHT);
      if (isOwn && !camera.sees(event)) say("You are under attack.", "bad");
      break;
    case "lance":
      effects.ping(event, "#ffb23f");
      say(`${who} fired the Sun Lance.`, isOwn ? "good" : "bad");
      break;
    case "captured": {
      effects.capture(event, BUILDINGS[event.kind].radius, colour);
      const article = /^[aeiou]/.test(event.kind) ? "an" : "a";
      const what =
        event.kind === "spire"
          ? "the Spire"
          : `${event.from === seat && seat !== null ? "your" : article} ${event.kind}`;
      if (!isOwn && event.kind !== "spire" && (event.from !== seat || seat === null)) break;
      effects.ping(event, colour);
      say(`${who} captured ${what}.`, isOwn ? "good" : "bad");
      break;
    }
    case "cramped":
      if (isOwn) say("There is no room to deploy here.", "bad");
      break;
    case "defeated":
      say(isOwn ? "You have been defeated." : `${who} has been defeated.`, isOwn ? "bad" : undefined);
      break;
    case "offer":
      if (event.to !== seat) break;
      say(event.stands ? `${who} will be your ally.` : `${who} is no longer your ally.`, event.stands ? "good" : "bad");
      break;
    case "animation": {
      const [own, owner] = [ownArmy(source), state.armies.get(event.owner ?? -1)];
      if (own && owner && !areAllies(own, owner)) break;
      if (event.animation === "fireworks") effects.fireworks(event);
      else effects.beacon(event, event.animation === "warning" ? FIGHT : colour);
    }
  }
}
