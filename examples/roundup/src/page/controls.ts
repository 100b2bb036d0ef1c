// Keys, the mouse and fingers become the player's held input.
import type { RoundupMatch } from "./match.ts";

/** Keys go by their place on the keyboard, so that WASD suits every layout. */
const SOURCES = {
  left: ["ArrowLeft", "KeyA"],
  right: ["ArrowRight", "KeyD"],
  up: ["ArrowUp", "KeyW"],
  down: ["ArrowDown", "KeyS"],
  bark: ["Space", "button"],
};
const KEYS = Object.values(SOURCES).flat();

export function control(match: RoundupMatch, canvas: HTMLCanvasElement, signal: AbortSignal): void {
  const held = new Set<string>();
  let pointed = { x: 0, z: 0 };

  function send(): void {
    if (match.seat === null || match.status === "lobby" || match.status === "closed") return;
    const is = (action: keyof typeof SOURCES): boolean => SOURCES[action].some((source) => held.has(source));
    const x = pointed.x || Number(is("right")) - Number(is("left"));
    const z = pointed.z || Number(is("down")) - Number(is("up"));
    match.setInput({ x, z, bark: is("bark") });
  }

  function hold(source: string, isDown: boolean): void {
    if (isDown) held.add(source);
    else held.delete(source);
    send();
  }

  /** The camera keeps the dog in the middle, so it runs from there toward the pointer. */
  function point({ buttons, clientX, clientY }: PointerEvent): void {
    const [x, z] = [clientX - innerWidth / 2, clientY - innerHeight / 2];
    // Eight directions, as with keys. Input that seldom changes is seldom guessed wrong by the others.
    const step = (part: number): number =>
      buttons > 0 && Math.abs(part) > 0.38 * Math.hypot(x, z) ? Math.sign(part) : 0;
    pointed = { x: step(x), z: step(z) };
    send();
  }

  function press(event: KeyboardEvent): void {
    if (!KEYS.includes(event.code) || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    hold(event.code, true);
  }

  function releaseAll(): void {
    held.clear();
    pointed = { x: 0, z: 0 };
    send();
  }

  // The match screens keep back the keys that are typed into the chat.
  addEventListener("keydown", press, { signal });
  addEventListener("keyup", ({ code }) => hold(code, false), { signal });
  // A key that is let go in another window sends no keyup here.
  addEventListener("blur", releaseAll, { signal });
  canvas.addEventListener("pointerdown", ({ pointerId }) => canvas.setPointerCapture(pointerId), { signal });
  for (const name of ["pointerdown", "pointermove", "pointerup", "pointercancel"] as const) {
    canvas.addEventListener(name, point, { signal });
  }
  for (const name of ["pointerdown", "pointerup", "pointerleave"]) {
    document.querySelector("#bark")!.addEventListener(name, () => hold("button", name === "pointerdown"), { signal });
  }
}
