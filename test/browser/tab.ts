// One player's tab of the Skirmish page, worked as a person would: by what it says, with a mouse and keys.
import type { Browser, ElementHandle, MouseButton, Page } from "puppeteer-core";
import { expect, onTestFinished, vi } from "vitest";
import type { Camera } from "../../examples/skirmish/page/camera.ts";
import type { Skirmish } from "../../examples/skirmish/page/source.ts";
import type { Point } from "../../examples/skirmish/rules/geometry.ts";

declare const match: Skirmish;
declare const camera: Camera;
declare const checksums: Map<number, number>;

/** The test polls, since a timer in a hidden page may fire only once a minute. */
const PATIENCE = { interval: 100, timeout: 45_000 };
/** Any warning of the library but the one that a test earns by corrupting the state. */
const LIBRARY_FAULT = /^lockstride: (?!match\.state was changed)/;
/** Firefox reports it as the page's error when the page closes a WebSocket that has not opened yet. Nothing was thrown. */
const WEBSOCKET_NOTE = /^Error: (Firefox can.t establish a connection to the server at|The connection to) ws:/;
/** Without a graphics card, a few tabs that draw 60 frames a second take every core. */
const FRAME_MS = 250;

export interface TabOptions {
  readonly width?: number;
  readonly height?: number;
  readonly hasTouch?: boolean;
  /** Runs in the page before its own scripts. */
  readonly prepare?: (() => unknown) | string;
}

export class Tab {
  private constructor(readonly page: Page) {}

  /** An uncaught error or a fault of the library fails the test. */
  static async open(
    browser: Browser,
    url: string,
    { width = 1100, height = 640, hasTouch = false, prepare }: TabOptions = {},
  ) {
    const page = await browser.newPage();
    const faults: string[] = [];
    page.on("pageerror", (fault) => WEBSOCKET_NOTE.test(`${fault}`) || faults.push(`${fault}`));
    page.on("console", (line) => LIBRARY_FAULT.test(line.text()) && faults.push(line.text()));
    onTestFinished(async () => {
      if (browser.connected && !page.isClosed()) await page.close();
      expect(faults).toEqual([]);
    });
    await page.setViewport({ width, height, ...(hasTouch && { hasTouch }) });
    await page.evaluateOnNewDocument((ms) => {
      window.requestAnimationFrame = (draw) => window.setTimeout(() => draw(performance.now()), ms);
      window.cancelAnimationFrame = (id) => clearTimeout(id);
    }, FRAME_MS);
    if (prepare) await page.evaluateOnNewDocument(prepare);
    await page.goto(url);
    return new Tab(page);
  }

  /** The first visible, enabled element, in any shadow root, whose label or text fits. */
  async find(selector: string, text: string | RegExp = /(?:)/): Promise<ElementHandle<HTMLInputElement>> {
    await this.page.bringToFront();
    const pattern = typeof text === "string" ? `^${text.replace(/\W/g, "\\$&")}$` : text.source;
    const search = (selector: string, pattern: string) => {
      const roots: (Document | ShadowRoot)[] = [document];
      for (const root of roots) {
        for (const element of root.querySelectorAll<HTMLInputElement>("*")) {
          if (element.shadowRoot) roots.push(element.shadowRoot);
          if (!element.matches(selector) || !element.checkVisibility()) continue;
          const words = element.ariaLabel ?? element.labels?.[0]?.textContent ?? element.textContent;
          const isEnabled = !element.disabled && element.ariaDisabled !== "true";
          if (isEnabled && new RegExp(pattern, "s").test(words.replace(/\s+/g, " ").trim())) return element;
        }
      }
      return undefined;
    };
    return vi.waitFor(async () => {
      const found = (await this.page.evaluateHandle(search, selector, pattern)).asElement();
      if (!found) throw new Error(`The page never showed ${selector} with ${text}.`);
      return found as ElementHandle<HTMLInputElement>;
    }, PATIENCE);
  }

  async press(label: string | RegExp): Promise<void> {
    await (await this.find("button", label)).click();
  }

  async fill(label: string | RegExp, text: string): Promise<void> {
    const field = await this.find("input", label);
    await field.evaluate((input) => input.select());
    await field.type(text);
  }

  async choose(label: RegExp, option: string): Promise<void> {
    await (await this.find("select", label)).evaluate((element, option) => {
      const select = element as unknown as HTMLSelectElement;
      select.selectedIndex = [...select.options].findIndex(({ text }) => text === option);
      select.dispatchEvent(new Event("change", { bubbles: true }));
    }, option);
  }

  async until<Arg>(condition: (arg: Arg) => unknown, arg?: Arg): Promise<void> {
    await vi.waitFor(async () => {
      if (await this.read(condition, arg)) return;
      const where = await this.read(() => "match" in window && [match.seat, match.status, match.tick]);
      throw new Error(`Never came true (seat, status and tick: ${where}): ${condition}`);
    }, PATIENCE);
  }

  read<Value, Arg>(get: (arg: Arg) => Value, arg?: Arg): Promise<Awaited<Value>> {
    return this.page.evaluate(get as never, arg) as Promise<Awaited<Value>>;
  }

  /** Waits for play, and notes each tick's checksum from then on. */
  async inPlay(): Promise<this> {
    await this.until(() => "camera" in window && match.status === "running");
    await this.read(() => {
      Object.assign(window, { checksums: new Map() });
      match.on("tick", (tick) => checksums.set(tick, match.checksum));
    });
    return this;
  }

  async checksumAt(tick: number): Promise<number> {
    await this.until((tick) => checksums.has(tick), tick);
    return this.read((tick) => checksums.get(tick)!, tick);
  }

  /** Scrolls there, and clicks a point of the map. */
  async clickMap({ x, y }: Point, button: MouseButton = "left"): Promise<void> {
    await this.find("#left");
    await this.page.mouse.click(...(await this.centreOn({ x, y })), { button });
  }

  async boxAround({ x, y }: Point, pixels: number): Promise<void> {
    await this.find("#left");
    const [left, top] = await this.centreOn({ x, y });
    await this.page.mouse.move(left + pixels, top - pixels);
    await this.page.mouse.down();
    await this.page.mouse.move(left - pixels, top + pixels, { steps: 2 });
    await this.page.mouse.up();
  }

  /** Scrolls there, and returns where that is on the screen. */
  centreOn(at: Point): Promise<[number, number]> {
    return this.read(async (at): Promise<[number, number]> => {
      // The camera learns the field's size, which changes when the intro ends, only as a frame is drawn.
      await new Promise(requestAnimationFrame);
      camera.lookAt(at);
      return [camera.width / 2, camera.height / 2];
    }, at);
  }
}

export async function expectInSync(...tabs: Tab[]): Promise<void> {
  const tick = Math.max(...(await Promise.all(tabs.map((tab) => tab.read(() => match.tick))))) + 10;
  const seen = await Promise.all(tabs.map((tab) => tab.checksumAt(tick)));
  expect(seen).toEqual(tabs.map(() => seen[0]));
}
