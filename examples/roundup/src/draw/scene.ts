// Drawing only reads the match. It may use anything: the clock, Math.random, caches of its own.
import { PerspectiveCamera, Vector3, WebGLRenderer } from "three";
import { hasView, type RoundupMatch } from "../page/match.ts";
import { Herd } from "./herd.ts";
import { makeMeadow } from "./meadow.ts";
import { Ripples } from "./ripples.ts";

const CAMERA_OFFSET = new Vector3(0, 24, 21);
const CAMERA_LAG_MS = 200;

const scene = makeMeadow();
const camera = new PerspectiveCamera();
/** One for all matches, like the canvas. */
let renderer: WebGLRenderer | undefined;

/** Draws the predicted game on every frame, until the signal aborts. */
export function draw(match: RoundupMatch, canvas: HTMLCanvasElement, signal: AbortSignal): void {
  const { predicted } = match;
  const [herd, ripples] = [new Herd(), new Ripples(match)];
  scene.add(herd, ripples);
  predicted.on("tick", () => herd.show(predicted.view, false));
  predicted.on("corrected", () => hasView(match) && herd.show(predicted.view, true));
  // A paused game has no ticks.
  if (hasView(match)) herd.show(predicted.view, true);

  renderer ??= new WebGLRenderer({ canvas, antialias: true });
  renderer.shadowMap.enabled = true;
  fitWindow();
  addEventListener("resize", fitWindow, { signal });

  const focus = new Vector3();
  let lastFrameAt = performance.now();
  renderer.setAnimationLoop((now) => {
    const elapsedMs = match.status === "running" ? Math.max(0, now - lastFrameAt) : 0;
    lastFrameAt = now;
    herd.animate(predicted.alpha, elapsedMs);
    ripples.animate(elapsedMs);
    // A spectator looks at the pen.
    const own = herd.dogs.get(match.seat ?? -1);
    if (own) focus.lerp(own.position, 1 - Math.exp(-elapsedMs / CAMERA_LAG_MS)).setY(0);
    camera.position.addVectors(focus, CAMERA_OFFSET);
    camera.lookAt(focus);
    renderer?.render(scene, camera);
  });
  signal.addEventListener("abort", () => {
    renderer?.setAnimationLoop(null);
    scene.remove(herd, ripples);
  });
}

function fitWindow(): void {
  renderer?.setPixelRatio(Math.min(2, devicePixelRatio));
  renderer?.setSize(innerWidth, innerHeight, false);
  camera.aspect = innerWidth / innerHeight;
  // A phone that is held upright sees as much of the meadow.
  camera.zoom = Math.min(1, Math.sqrt(camera.aspect));
  camera.updateProjectionMatrix();
}
