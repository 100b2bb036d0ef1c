import { render } from "lit-html";
import type { ScreenEvents } from "../events.ts";
import { syncDialogs } from "./dialog.ts";
import { onRedrawAll } from "./redraws.ts";
import { sheetsFor } from "./theme.ts";

/** A server has no DOM, but its bundler may still import the elements. */
const Base = (globalThis.HTMLElement ?? class {}) as typeof HTMLElement;
const KEYS_OF_CONTROLS = ["Enter", " ", "Tab"];

/** What all the elements share: properties that redraw, and listeners that end when the element leaves the document. */
export abstract class Screen extends Base {
  /** @internal The properties that redraw when set, with their defaults. */
  static properties: Readonly<Record<string, unknown>> = {};
  /** @internal Those of them that `listen` depends on. */
  static sources: readonly string[] = [];
  /** @internal */
  static styles = "";

  readonly #root = this.attachShadow({ mode: "open" });
  readonly #values = new Map<string, unknown>();
  #sources: unknown[] = [];
  #listening: AbortController | undefined;
  #isDue = false;

  /** @internal */
  static register(tag: string, kind: typeof Screen & CustomElementConstructor): void {
    if (customElements.get(tag)) return;
    for (const [name, fallback] of Object.entries(kind.properties)) {
      Object.defineProperty(kind.prototype, name, {
        configurable: true,
        get(this: Screen) {
          return this.#values.get(name) ?? fallback;
        },
        set(this: Screen, value: unknown) {
          if (this.#values.get(name) === value) return;
          this.#values.set(name, value);
          this.noticeProperties();
          this.update();
        },
      });
    }
    customElements.define(tag, kind);
  }

  constructor() {
    super();
    this.#root.addEventListener("keydown", (event) => {
      if (this.#isMeantForControl(event as KeyboardEvent)) event.stopPropagation();
    });
    this.#root.addEventListener("click", submitAlsoInSandbox);
    // A browser may close a dialog that has to stay.
    this.#root.addEventListener("close", () => this.update(), true);
  }

  /** @internal */
  connectedCallback(): void {
    this.#root.adoptedStyleSheets = sheetsFor((this.constructor as typeof Screen).styles);
    // What was set before the element was defined hides the accessors.
    for (const [name, value] of Object.entries(this)) {
      if (name in Object.getPrototypeOf(this) && Reflect.deleteProperty(this, name)) Reflect.set(this, name, value);
    }
    this.update();
  }

  /** @internal */
  disconnectedCallback(): void {
    this.#listening?.abort();
    this.#listening = undefined;
  }

  /** @internal */
  attributeChangedCallback(attribute: string, _old: string | null, value: string | null): void {
    const name = attribute.replace(/-(.)/g, (_, letter: string) => letter.toUpperCase());
    const isSwitch = (this.constructor as typeof Screen).properties[name] === false;
    if (!Object.hasOwn(this, name)) Reflect.set(this, name, isSwitch ? value !== null : value);
  }

  /** @internal */
  protected abstract view(): unknown;

  /** @internal Runs as soon as one is set, also outside the document. */
  protected noticeProperties(): void {}

  /** @internal Starts whatever keeps the element current, until the signal. */
  protected listen(_signal: AbortSignal): void {}

  /** @internal Drops what was learnt from the previous sources. */
  protected forget(): void {}

  /** @internal Draws again soon, once for any number of calls. */
  protected readonly update = (): void => {
    if (this.#isDue) return;
    this.#isDue = true;
    queueMicrotask(() => this.#isDue && this.draw());
  };

  /** @internal Draws at once. */
  protected draw(): void {
    this.#isDue = false;
    if (!this.isConnected) return;
    const sources = (this.constructor as typeof Screen).sources.map((name) => Reflect.get(this, name));
    const isChanged = sources.some((source, index) => source !== this.#sources[index]);
    this.#sources = sources;
    if (isChanged || !this.#listening) {
      this.#listening?.abort();
      if (isChanged) this.forget();
      this.#listening = new AbortController();
      const { signal } = this.#listening;
      onRedrawAll(this.update, signal);
      this.listen(signal);
    }
    render(this.view(), this.#root, { host: this });
    syncDialogs(this.#root);
  }

  /** @internal */
  protected find<Found extends Element = HTMLElement>(selector: string): Found | null {
    return this.#root.querySelector<Found>(selector);
  }

  /** @internal */
  protected emit<Name extends keyof ScreenEvents>(name: Name, detail: ScreenEvents[Name]["detail"]): void {
    this.dispatchEvent(new CustomEvent(name, { detail, bubbles: true, composed: true }));
  }

  /** Releases always get through, so that a key which was held on entering a field does not stick in the game. */
  #isMeantForControl({ target, key }: KeyboardEvent): boolean {
    if (!(target instanceof Element) || target.getRootNode() !== this.#root) return false;
    return KEYS_OF_CONTROLS.includes(key) || target.matches("input, select, textarea, :modal, :modal *");
  }
}

/** A sandboxed frame without `allow-forms` fires no `submit`. Enter in a field clicks the form's button too. */
function submitAlsoInSandbox(click: Event): void {
  const button = (click.target as Element).closest("button");
  const form = button?.type === "submit" ? button.form : null;
  if (!form || form.getRootNode() !== click.currentTarget) return;
  click.preventDefault();
  if (!form.reportValidity()) return;
  // The browser's own event comes first, since password managers wait for it.
  let isSubmitted = false;
  form.addEventListener("submit", () => (isSubmitted = true), { once: true });
  form.requestSubmit(button);
  if (!isSubmitted) form.dispatchEvent(new Event("submit"));
}

export function every(periodMs: number, signal: AbortSignal, act: () => void): void {
  const timer = setInterval(act, periodMs);
  signal.addEventListener("abort", () => clearInterval(timer));
}

/** Asks now, and then while the page is visible. */
export function poll(periodMs: number, signal: AbortSignal, ask: () => void): void {
  const askIfVisible = () => document.hidden || ask();
  every(periodMs, signal, askIfVisible);
  document.addEventListener("visibilitychange", askIfVisible, { signal });
  ask();
}
