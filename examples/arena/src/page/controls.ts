// Keys, mouse and thumbs. They go to the match at once: Phaser's own input would wait for its next frame.
import { byId } from "./dom.ts";
import type { ArenaMatch } from "./view.ts";

/** Keys go by their place on the keyboard, so that WASD suits every layout. */
const SOURCES = {
  left: ["ArrowLeft", "KeyA"],
  right: ["ArrowRight", "KeyD"],
  up: ["ArrowUp", "KeyW"],
  down: ["ArrowDown", "KeyS"],
  fire: ["Space", "KeyJ", "left button", "fire button"],
  dash: ["ShiftLeft", "ShiftRight", "KeyK", "right button", "dash button"],
};
const STICK_REACH_PX = 40;
const DEAD_ZONE_PX = 10;

export function control(match: ArenaMatch, signal: AbortSignal): void {
  const held = new Set<string>();
  let stick = { x: 0, y: 0 };

  function send(): void {
    if (match.seat === null || match.status === "lobby" || match.status === "closed") return;
    const is = (action: keyof typeof SOURCES) => SOURCES[action].some((source) => held.has(source));
    const x = stick.x || Number(is("right")) - Number(is("left"));
    const y = stick.y || Number(is("down")) - Number(is("up"));
    match.setInput({ x, y, fire: is("fire"), dash: is("dash") });
  }

  function hold(source: string, isDown: boolean): void {
    if (held.has(source) === isDown) return;
    if (isDown) held.add(source);
    else held.delete(source);
    send();
  }

  /** In pixels from the stick's middle. */
  function tilt(x: number, y: number): void {
    const length = Math.hypot(x, y);
    const share = Math.min(1, STICK_REACH_PX / length);
    byId("knob").style.translate = `${x * share}px ${y * share}px`;
    // Eight directions, as with keys. Input that seldom changes is seldom guessed wrong by the others.
    const step = (part: number) => (length > DEAD_ZONE_PX && Math.abs(part) > 0.38 * length ? Math.sign(part) : 0);
    stick = { x: step(x), y: step(y) };
    send();
  }

  function releaseAll(): void {
    held.clear();
    tilt(0, 0);
  }

  function on<Name extends keyof HTMLElementEventMap>(
    target: EventTarget,
    names: Name[],
    listener: (event: HTMLElementEventMap[Name]) => void,
  ): void {
    for (const name of names) target.addEventListener(name, listener as EventListener, { signal });
  }

  // The match screens keep back the keys that are typed into the chat.
  on(window, ["keydown"], (event) => {
    const isOurs = Object.values(SOURCES).some((sources) => sources.includes(event.code));
    if (!isOurs || event.ctrlKey || event.metaKey || event.target instanceof HTMLInputElement) return;
    event.preventDefault();
    hold(event.code, true);
  });
  on(window, ["keyup"], ({ code }) => hold(code, false));
  // A key that is let go in another window sends no keyup here.
  on(window, ["blur"], releaseAll);

  const field = byId("field");
  on(field, ["contextmenu"], (event) => event.preventDefault());
  on(field, ["mousedown"], ({ button }) => hold(button === 0 ? "left button" : "right button", true));
  on(window, ["mouseup"], ({ button }) => hold(button === 0 ? "left button" : "right button", false));

  const pad = byId("stick");
  on(pad, ["pointerdown", "pointermove"], ({ buttons, clientX, clientY }) => {
    const { left, top, width, height } = pad.getBoundingClientRect();
    if (buttons > 0) tilt(clientX - left - width / 2, clientY - top - height / 2);
  });
  on(pad, ["pointerup", "pointercancel", "pointerleave"], () => tilt(0, 0));
  for (const name of ["fire", "dash"]) {
    on(byId(name), ["pointerdown"], () => hold(`${name} button`, true));
    on(byId(name), ["pointerup", "pointercancel", "pointerleave"], () => hold(`${name} button`, false));
  }
}
