// A class's `hash` stands in for its `save` in every checksum. So it has to change when `save` does, and only then.

import { checksumState } from "../../state/checksum.ts";
import type { ClassRegistry } from "../../state/classes.ts";
import { isObject } from "../../state/contents.ts";
import { diffStates } from "../../state/diff.ts";
import { formatPath } from "../../state/format.ts";
import type { Findings } from "./findings.ts";
import type { GameInstance } from "./game-instance.ts";
import { findingPath, placesIn } from "./places.ts";

interface Hashed {
  readonly name: string;
  /** The checksums of what `hash` and `save` return. */
  readonly hash: number;
  readonly saved: number;
}

export class ClassHashes {
  /** By path, as of the host's last turn. */
  private last = new Map<string, Hashed>();

  constructor(
    private readonly host: GameInstance,
    private readonly findings: Findings,
  ) {}

  /** Call after each turn, with the snapshot from before it, and without one as a match starts. */
  checkChanges(before?: Uint8Array): void {
    const { host, last } = this;
    const { state, tick } = host.simulation;
    const { classes } = host.rules;
    this.last = hashesIn(state, classes);
    if (!before) return;
    for (const [place, { name, hash, saved }] of this.last) {
      const earlier = last.get(place);
      if (earlier?.name !== name || earlier.hash !== hash || earlier.saved === saved) continue;
      const own = findingPath(place) ?? "";
      const differences = host.read(before, (old) => diffStates([old.state, state], classes));
      const path = differences.find(({ path }) => path.startsWith(`${own}.save()`))?.path ?? own;
      const message =
        `classes.${name}.hash stayed the same while what save returns changed, so machines could differ there ` +
        "unnoticed. Cover all that changes, or leave hash out.";
      this.findings.add(`${name} misses`, { kind: "hash", message, tick, path });
    }
  }

  /** `restored` comes from the snapshot of the host's last turn. */
  checkLoaded(restored: unknown): void {
    const { simulation, rules } = this.host;
    for (const [place, { name, hash }] of hashesIn(restored, rules.classes)) {
      if (this.last.get(place)?.hash === hash) continue;
      const message =
        `classes.${name}.hash gives another value after load, so every joiner would be out of sync. Compute it from ` +
        "what save keeps, and from no address, id or counter of the instance itself.";
      this.findings.add(`${name} differs`, { kind: "hash", message, tick: simulation.tick, path: findingPath(place) });
    }
  }
}

function hashesIn(state: unknown, classes: ClassRegistry): Map<string, Hashed> {
  const hashes = new Map<string, Hashed>();
  if (!classes.foreignTypes.some(({ foreign }) => foreign!.hash)) return hashes;
  const typeOf = (object: object) => (classes.constants.nameOf(object) ? undefined : classes.typeOf(object));
  for (const { value, path } of placesIn({ state }, typeOf)) {
    const type = isObject(value) ? typeOf(value) : undefined;
    if (!type?.foreign?.hash) continue;
    const place = formatPath(path);
    const hash = checksumState(value, classes, { name: place });
    const saved = checksumState(type.foreign.save(value as object), classes, { name: place });
    hashes.set(place, { name: type.name, hash, saved });
  }
  return hashes;
}
