// Puts a match or a replay on the screen, until the signal says stop.
import { CENTRE, type Point, towards } from "../rules/geometry.ts";
import { buildingsOf } from "../rules/things.ts";
import { Camera } from "./camera.ts";
import { byId, forPointer, setText } from "./dom.ts";
import { Scene } from "./draw/scene.ts";
import { updateCard } from "./hud/card.ts";
import { adviceFor } from "./hud/coach.ts";
import { startDeveloperPanel, updateDeveloperPanel } from "./hud/developer.ts";
import { Intro } from "./hud/intro.ts";
import { updateOutcome } from "./hud/outcome.ts";
import { Sidebar } from "./hud/sidebar.ts";
import { updateStandings } from "./hud/standings.ts";
import { Commander } from "./input/commander.ts";
import { Keyboard } from "./input/keyboard.ts";
import { listenToMinimap, listenToMouse } from "./input/mouse.ts";
import { listenToTouch } from "./input/touch.ts";
import { react } from "./react.ts";
import { ownArmy, type Source } from "./source.ts";

const PANELS_EVERY_MS = 80;
const MAX_FRAME_MS = 100;

export function show(source: Source, signal: AbortSignal): void {
  const { match } = source;
  document.body.className = match ? "playing" : "playing replaying";
  byId("messages").replaceChildren();
  const camera = new Camera();
  const scene = new Scene(source, camera);
  const commander = new Commander(source, camera, scene.effects);
  const sidebar = new Sidebar(commander);
  const keyboard = new Keyboard(commander, lookHome, signal);
  const intro = new Intro(source, firstLook, signal);
  listenToMouse(scene.canvas, commander, signal);
  listenToTouch(scene.canvas, commander, signal);
  listenToMinimap(scene.minimap, commander, signal);
  byId("deselect").onclick = () => commander.select([]);
  if (match) startDeveloperPanel(match, signal);
  const stopReacting = source.onEvent((event) => react(event, source, scene, camera));
  // For the browser's console, and for tests.
  Object.assign(window, { camera });

  function home(): Point {
    const army = ownArmy(source);
    return army ? towards(buildingsOf(source.state, army.seat, "headquarters")[0] ?? army.home, CENTRE, 40) : CENTRE;
  }
  function homeZoom(): number {
    if (!ownArmy(source)) return camera.wholeIslandZoom;
    return Math.max(0.7, Math.min(1.3, Math.min(camera.width, camera.height) / 700));
  }
  function lookHome(): void {
    camera.zoom = homeZoom();
    camera.lookAt(home());
  }
  function firstLook(): void {
    lookHome();
    if (match?.options.mode !== "horde") return;
    camera.zoom = camera.wholeIslandZoom;
    camera.lookAt(CENTRE);
  }

  let shownBase: string | undefined;
  function updatePanels(): void {
    const advice = adviceFor(commander);
    setText(byId("advice"), forPointer(advice.text));
    scene.advised = advice.place && { x: advice.place.x, y: advice.place.y };
    sidebar.update(advice.button);
    updateCard(commander);
    updateStandings(commander);
    updateOutcome(source);
    if (match) updateDeveloperPanel(match);
    const hovered =
      commander.pointer && commander.selection.size > 0 && commander.targetAt(camera.toMap(commander.pointer));
    scene.canvas.style.cursor = commander.tool || (hovered && commander.units.length > 0) ? "crosshair" : "";
    // At an open table a player gets one base after another.
    const base = JSON.stringify([source.state.startedAt, ownArmy(source)?.home]);
    if (base !== shownBase) firstLook();
    shownBase = base;
  }

  let [drawnAt, updatedAt] = [performance.now(), Number.NEGATIVE_INFINITY];
  let request = requestAnimationFrame(function frame(now) {
    request = requestAnimationFrame(frame);
    keyboard.scroll(Math.min(now - drawnAt, MAX_FRAME_MS));
    drawnAt = now;
    if (now >= updatedAt + PANELS_EVERY_MS) {
      updatedAt = now;
      updatePanels();
    }
    intro.fly(camera, home(), homeZoom());
    scene.draw(commander);
  });
  signal.addEventListener("abort", () => {
    cancelAnimationFrame(request);
    stopReacting();
    document.body.className = "";
    byId("developer").hidden = true;
  });
}
