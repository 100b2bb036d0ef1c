import { isLandmark } from "../../rules/catalogue.ts";
import { distance, nearest, type Point } from "../../rules/geometry.ts";
import type { Minimap } from "../draw/minimap.ts";
import type { Commander } from "./commander.ts";

export const DRAG_PIXELS = 8;
const SNAP_PIXELS = 8;
const [LEFT, RIGHT] = [0, 2];

export const pointOf = (event: MouseEvent): Point => ({ x: event.offsetX, y: event.offsetY });

export function listenToMouse(field: HTMLElement, commander: Commander, signal: AbortSignal): void {
  const { camera } = commander;
  let press: { button: number; at: Point; onMap: Point; dragged: boolean } | null = null;
  function on(name: "pointerdown" | "pointermove" | "pointerup" | "pointerleave", act: (event: PointerEvent) => void) {
    field.addEventListener(name, (event) => event.pointerType !== "touch" && act(event), { signal });
  }

  on("pointerdown", (event) => {
    field.setPointerCapture(event.pointerId);
    press = { button: event.button, at: pointOf(event), onMap: camera.toMap(pointOf(event)), dragged: false };
  });
  on("pointermove", (event) => {
    const [last, now] = [commander.pointer, pointOf(event)];
    commander.pointer = now;
    if (!press) return;
    // An order given in a hurry is rarely a clean click, so the right button gets more slack.
    press.dragged ||= distance(press.at, now) > DRAG_PIXELS * (press.button === RIGHT ? 4 : 1);
    if (!press.dragged) return;
    if (press.button !== LEFT) camera.pan((last ?? now).x - now.x, (last ?? now).y - now.y);
    else if (!commander.tool) commander.box = [press.onMap, camera.toMap(now)];
  });
  on("pointerup", (event) => {
    const at = camera.toMap(pointOf(event));
    if (press?.button === LEFT) {
      if (commander.tool) commander.useTool(at);
      else if (press.dragged) commander.selectBox(press.onMap, at, event.shiftKey);
      else commander.selectAt(at, event.shiftKey);
    } else if (press?.button === RIGHT && !press.dragged) {
      if (commander.tool) commander.tool = null;
      else commander.order(at);
    }
    press = commander.box = null;
  });
  on("pointerleave", () => (commander.pointer = null));
  field.addEventListener("dblclick", (event) => commander.selectAlike(camera.toMap(pointOf(event))), { signal });
  field.addEventListener("contextmenu", (event) => event.preventDefault(), { signal });
  field.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      camera.zoomBy(Math.exp(-Math.max(-120, Math.min(120, event.deltaY)) / 600), pointOf(event));
    },
    { signal, passive: false },
  );
}

/** A derrick is a few pixels wide on the minimap, so an engineer who is sent near one is sent to it. */
function prizeNear({ units, source }: Commander, at: Point, reach: number): Point | undefined {
  if (!units.some(({ kind }) => kind === "engineer")) return undefined;
  return nearest(source.state.buildings.values(), at, (it) => isLandmark(it.kind) && distance(it, at) < reach);
}

export function listenToMinimap(minimap: Minimap, commander: Commander, signal: AbortSignal): void {
  const { canvas } = minimap;
  function press(event: PointerEvent): void {
    const at = minimap.toMap(event);
    if (event.button === RIGHT) {
      commander.order(prizeNear(commander, at, SNAP_PIXELS * minimap.scale) ?? at);
    } else if (commander.tool && commander.tool !== "place") {
      commander.useTool(at);
    } else {
      canvas.setPointerCapture(event.pointerId);
      commander.camera.lookAt(at);
    }
  }
  function drag(event: PointerEvent): void {
    if (canvas.hasPointerCapture(event.pointerId)) commander.camera.lookAt(minimap.toMap(event));
  }
  canvas.addEventListener("pointerdown", press, { signal });
  canvas.addEventListener("pointermove", drag, { signal });
  canvas.addEventListener("contextmenu", (event) => event.preventDefault(), { signal });
}
