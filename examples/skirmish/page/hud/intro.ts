// A flight over the island while the first ticks run. Skipping it takes everyone's vote, so nobody gets a head start.
import { RULES } from "../../rules/catalogue.ts";
import { CENTRE, type Point } from "../../rules/geometry.ts";
import type { Camera } from "../camera.ts";
import { byId, setText } from "../dom.ts";
import type { Source } from "../source.ts";
import { clock } from "../words.ts";

const LABEL = "intro";
const CAPTIONS = [
  "One island, and not enough crystals for everyone.",
  `The Spire opens at ${clock(RULES.spireOpensAt)}. Hold it for ${clock(RULES.holdToWin)} and you win.`,
  "Or destroy every enemy headquarters. This one is yours.",
];

export class Intro {
  private isOn: boolean;

  constructor(
    private readonly source: Source,
    private readonly onEnd: () => void,
    signal: AbortSignal,
  ) {
    const { match, seat, state, tick } = source;
    this.isOn = match !== null && seat !== null && !state.endless && tick < RULES.introTicks;
    document.body.classList.toggle("intro", this.isOn);
    if (!match || !this.isOn) return;

    const button = byId<HTMLButtonElement>("skip");
    Object.assign(button, { disabled: false, textContent: "Skip the intro" });
    button.onclick = () => {
      Object.assign(button, { disabled: true, textContent: "Waiting for the others to skip…" });
      match.voteSkip(LABEL);
    };
    addEventListener("keydown", ({ key }) => this.isOn && (key === "Escape" || key === " ") && button.click(), {
      signal,
    });
    signal.addEventListener(
      "abort",
      match.on("skip", (label) => label === LABEL && this.end()),
    );
  }

  fly(camera: Camera, home: Point, homeZoom: number): void {
    if (!this.isOn) return;
    const progress = ((this.source.tick + this.source.alpha) / RULES.introTicks) * CAPTIONS.length;
    const leg = Math.floor(progress);
    // A match can be won this early, when the other player leaves.
    if (leg >= CAPTIONS.length || this.source.state.outcome) {
      this.end();
      return;
    }
    const whole = camera.wholeIslandZoom;
    const stops = [
      { ...CENTRE, zoom: whole * 0.8 },
      { ...CENTRE, zoom: whole },
      { ...CENTRE, zoom: 1.5 },
      { ...home, zoom: homeZoom },
    ];
    const [from, to] = [stops[leg]!, stops[leg + 1]!];
    const eased = (1 - Math.cos(Math.min(1, (progress - leg) * 1.6) * Math.PI)) / 2;
    camera.lookAt({ x: from.x + (to.x - from.x) * eased, y: from.y + (to.y - from.y) * eased });
    camera.zoom = from.zoom * (to.zoom / from.zoom) ** eased;
    setText(byId("caption"), CAPTIONS[leg]!);
  }

  private end(): void {
    if (!this.isOn) return;
    this.isOn = false;
    document.body.classList.remove("intro");
    this.onEnd();
  }
}
