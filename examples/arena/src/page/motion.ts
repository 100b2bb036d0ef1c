// Where to draw things: between their last two ticks, and without a jump when a rollback has moved them.
import type { Point } from "../rules/state.ts";

/** A correction is down to about a third after this long. */
const SMOOTHING_MS = 70;
/** Anything that moves further at once, as on a respawn, is drawn in its new place straight away. */
const LONGEST_GLIDE = 150;

export type Places = Iterable<readonly [id: string, place: Point]>;

interface Track {
  readonly before: Point;
  readonly latest: Point;
  /** What is left to hide of corrections. */
  readonly error: Point;
}

export class Motion {
  private tracks = new Map<string, Track>();

  tick(places: Places): void {
    this.follow(places, ({ latest, error }, place) => ({ before: latest, latest: place, error }));
  }

  /** The track moves to the right place, and the error makes up for that, so the next frame shows no jump. */
  correct(places: Places): void {
    this.follow(places, ({ before, latest, error }, place) => {
      const x = place.x - latest.x;
      const y = place.y - latest.y;
      return {
        before: { x: before.x + x, y: before.y + y },
        latest: place,
        error: { x: error.x - x, y: error.y - y },
      };
    });
  }

  /** Once a frame. */
  fade(elapsedMs: number): void {
    const share = Math.exp(-elapsedMs / SMOOTHING_MS);
    for (const { error } of this.tracks.values()) {
      error.x *= share;
      error.y *= share;
    }
  }

  at(id: string, alpha: number): Point | undefined {
    const track = this.tracks.get(id);
    if (!track) return undefined;
    const { before, latest, error } = track;
    return {
      x: before.x + (latest.x - before.x) * alpha + error.x,
      y: before.y + (latest.y - before.y) * alpha + error.y,
    };
  }

  private follow(places: Places, move: (track: Track, place: Point) => Track): void {
    const old = this.tracks;
    this.tracks = new Map();
    for (const [id, { x, y }] of places) {
      // A copy, since the next tick or a rollback overwrites the state's own objects.
      const place = { x, y };
      const track = old.get(id);
      const glides = track && Math.hypot(x - track.latest.x, y - track.latest.y) < LONGEST_GLIDE;
      this.tracks.set(id, glides ? move(track, place) : { before: place, latest: place, error: { x: 0, y: 0 } });
    }
  }
}
