// Credits, power, the four catalogues and the superweapon.
import {
  CATALOGUE_NAMES,
  CATALOGUES,
  type Catalogue,
  catalogueOf,
  isUnitKind,
  type Product,
  RULES,
  specOf,
} from "../../rules/catalogue.ts";
import { hasPower, missingFor, readyStructure } from "../../rules/production.ts";
import type { Army, Building } from "../../rules/state.ts";
import { buildingsOf } from "../../rules/things.ts";
import { byId, create, redraw, setText } from "../dom.ts";
import { iconOf } from "../draw/sprites.ts";
import type { Commander } from "../input/commander.ts";
import { ownArmy } from "../source.ts";
import { ABOUT, clock, titleOf } from "../words.ts";
import { say } from "./messages.ts";
import { scoreTable } from "./scores.ts";

const SHIFT_COUNT = 5;

export class Sidebar {
  private readonly buttons = new Map<Product, HTMLButtonElement>();
  private colour: number | undefined;
  private advised: HTMLElement | undefined;

  constructor(private readonly commander: Commander) {
    byId("lance").onclick = () => (commander.tool = "fire");
  }

  /** `advised` is the product that the coach speaks of. */
  update(advised: Product | undefined): void {
    const { source, tool } = this.commander;
    const army = ownArmy(source);
    document.body.classList.toggle("watching", !army);
    if (!army) {
      const table = scoreTable(source.state);
      redraw(byId("ledger"), table.outerHTML, () => [table]);
      return;
    }
    if (army.colour !== this.colour) this.build(army.colour);
    const base = buildingsOf(source.state, army.seat);
    setText(byId("credits"), army.credits.toLocaleString("en"));
    setText(byId("power"), `${army.powerUsed} / ${army.powerMade}`);
    byId("power").classList.toggle("bad", !hasPower(army));
    byId("power").style.setProperty("--share", `${Math.min(1, army.powerUsed / (army.powerMade || 1))}`);
    for (const [type, button] of this.buttons) this.show(button, type, army, base);
    for (const name of CATALOGUE_NAMES) byId(`cancel-${name}`).hidden = army.queues[name].types.length === 0;
    this.pointOut(advised && this.buttons.get(advised));
    if (tool === "place" && !readyStructure(army)) this.commander.tool = null;

    const charge = Math.max(-1, ...base.filter(({ kind }) => kind === "uplink").map((uplink) => uplink.charge));
    const lance = byId<HTMLButtonElement>("lance");
    lance.hidden = charge < 0;
    lance.disabled = charge < RULES.chargeTicks;
    setText(lance, lance.disabled ? `Sun Lance in ${clock(RULES.chargeTicks - charge)}` : "Fire the Sun Lance");
  }

  private build(colour: number): void {
    this.colour = colour;
    const sections = CATALOGUE_NAMES.map((name) => {
      const buttons = CATALOGUES[name].types.map((type) => this.buttonFor(type, colour));
      return create("section", {}, create("header", {}, create("h2", {}, name), this.cancelFor(name)), ...buttons);
    });
    byId("catalogues").replaceChildren(...sections);
  }

  private pointOut(button: HTMLElement | undefined): void {
    if (button === this.advised) return;
    this.advised?.classList.remove("advised");
    button?.classList.add("advised");
    button?.scrollIntoView({ block: "nearest", inline: "nearest" });
    this.advised = button;
  }

  /** For fingers and keyboards, which have no right button. */
  private cancelFor(name: Catalogue): HTMLButtonElement {
    const button = create("button", { id: `cancel-${name}`, ariaLabel: `Cancel the last of the ${name}` }, "Cancel");
    button.onclick = () => {
      const type = ownArmy(this.commander.source)?.queues[name].types.at(-1);
      if (type) this.commander.send("cancel", { type });
    };
    return button;
  }

  private buttonFor(type: Product, colour: number): HTMLButtonElement {
    const spec = specOf(type);
    const power = "power" in spec ? ` · ${spec.power > 0 ? "+" : "−"}${Math.abs(spec.power)} power` : "";
    const parts = [iconOf(type, colour), create("span", {}, titleOf(type)), create("small"), create("b")];
    const button = create("button", { ariaLabel: titleOf(type), id: `make-${type}` }, ...parts);
    button.onclick = ({ shiftKey }) => this.press(type, shiftKey);
    button.oncontextmenu = (event) => {
      event.preventDefault();
      this.commander.send("cancel", { type });
    };
    button.onpointerenter = button.onfocus = () =>
      byId("tip").replaceChildren(create("b", {}, `${titleOf(type)} · ${spec.cost}${power}`), ABOUT[type]);
    button.onpointerleave = button.onblur = () => byId("tip").replaceChildren();
    this.buttons.set(type, button);
    return button;
  }

  private press(type: Product, many: boolean): void {
    const { commander } = this;
    const { source } = commander;
    const army = ownArmy(source);
    if (!army) return;
    const missing = missingFor(buildingsOf(source.state, army.seat), type);
    if (readyStructure(army) === type) commander.tool = "place";
    else if (missing) say(`${titleOf(type)}: build the ${missing} first.`, "bad");
    else if (army.queues[catalogueOf(type)].types.length >= RULES.maxQueue) say("That queue is full.", "bad");
    else for (let i = 0; i < (many && isUnitKind(type) ? SHIFT_COUNT : 1); i++) commander.send("produce", { type });
  }

  private show(button: HTMLButtonElement, type: Product, army: Army, base: Building[]): void {
    const queue = army.queues[catalogueOf(type)];
    const count = queue.types.filter((queued) => queued === type).length;
    const { cost } = specOf(type);
    const isReady = readyStructure(army) === type;
    button.classList.toggle("locked", missingFor(base, type) !== undefined);
    button.classList.toggle("ready", isReady);
    button.style.setProperty("--share", `${queue.types[0] === type ? queue.paid / cost : 0}`);
    setText(button.querySelector("small")!, isReady ? "Place" : `${cost}`);
    setText(button.querySelector("b")!, count > 0 ? `${count}` : "");
  }
}
