// A ring spreads from each bark, and from each sheep that is counted.
import { Group, Mesh, RingGeometry } from "three";
import { colourOf, type RoundupMatch } from "../page/match.ts";
import { BARK_REACH } from "../rules/dogs.ts";
import { paint } from "./parts.ts";

const RING = new RingGeometry(0.94, 1, 40).rotateX(-Math.PI / 2);
const LIFE_MS = 350;

export class Ripples extends Group {
  private readonly rings = new Map<number, { mesh: Mesh; reach: number; ageMs: number }>();

  constructor({ predicted }: RoundupMatch) {
    super();
    predicted.on("event", ({ kind, seat, x, z }, id) => {
      // A hidden tab draws no frames, so its rings would pile up.
      if (document.hidden) return;
      const mesh = new Mesh(RING, paint(colourOf(seat)));
      mesh.position.set(x, 0.1, z);
      this.add(mesh);
      this.rings.set(id, { mesh, reach: kind === "bark" ? BARK_REACH : 2.5, ageMs: 0 });
    });
    // A predicted event that did not come true.
    predicted.on("cancelled", (_event, id) => this.end(id));
  }

  animate(elapsedMs: number): void {
    for (const [id, ring] of this.rings) {
      ring.ageMs += elapsedMs;
      ring.mesh.scale.setScalar((ring.reach * ring.ageMs) / LIFE_MS);
      if (ring.ageMs > LIFE_MS) this.end(id);
    }
  }

  private end(id: number): void {
    this.rings.get(id)?.mesh.removeFromParent();
    this.rings.delete(id);
  }
}
