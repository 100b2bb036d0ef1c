// Two things in a buffer must not reach a checksum or a snapshot. Bytes outside the state's views may be anybody's, as in
// Node's pool of Buffers. A NaN's bits vary between engines, and within one as code warms up; but where views of
// different types overlap, the same bits may be somebody's integer, and are left alone.

const FLOAT32_NAN = 0x7fc00000;
const FLOAT64_NAN_HIGH = 0x7ff80000;

interface Uses {
  readonly views: ArrayBufferView[];
  /** Each view mentions its buffer once. Any further mention is the state's own, which reaches every byte. */
  mentions: number;
}

/** The buffers that a walk meets, in that order, each with the views of it that the state holds. */
export class BufferList {
  private readonly uses = new Map<ArrayBuffer, Uses>();

  /** Call each time that the walk comes to a buffer. */
  mention(buffer: ArrayBuffer): void {
    const uses = this.uses.get(buffer);
    if (uses) uses.mentions++;
    else this.uses.set(buffer, { views: [], mentions: 1 });
  }

  addView(view: ArrayBufferView): void {
    this.uses.get(view.buffer as ArrayBuffer)!.views.push(view);
  }

  /** Each buffer that is not empty: itself, or a copy with its NaNs made alike and zeros where no view reaches. */
  *canonical(keepsUnreached = false): Generator<ArrayBuffer> {
    for (const [buffer, { views, mentions }] of this.uses) {
      if (buffer.byteLength === 0) continue;
      const reached = keepsUnreached || mentions > views.length ? buffer : reachedPart(buffer, views);
      yield views.some(holdsNaN) ? withCanonicalNaNs(reached === buffer ? buffer.slice(0) : reached, views) : reached;
    }
  }
}

function reachedPart(buffer: ArrayBuffer, views: readonly ArrayBufferView[]): ArrayBuffer {
  // Most views fill their buffer, alone or one after another.
  let filled = 0;
  for (const { byteOffset, byteLength } of views) {
    if (byteOffset <= filled) filled = Math.max(filled, byteOffset + byteLength);
  }
  if (filled === buffer.byteLength) return buffer;
  let copy: Uint8Array<ArrayBuffer> | undefined;
  let covered = 0;
  for (const { start, end } of [...coverage(views, 1), { start: buffer.byteLength, end: 0 }]) {
    if (start > covered) {
      copy ??= new Uint8Array(buffer.slice(0));
      copy.fill(0, covered, start);
    }
    covered = Math.max(covered, end);
  }
  return copy?.buffer ?? buffer;
}

function holdsNaN(view: ArrayBufferView): boolean {
  return (view instanceof Float64Array || view instanceof Float32Array) && view.includes(Number.NaN);
}

function withCanonicalNaNs(copy: ArrayBuffer, views: readonly ArrayBufferView[]): ArrayBuffer {
  const words = new Int32Array(copy, 0, copy.byteLength >>> 2);
  for (const type of [Float32Array, Float64Array]) {
    const size = type.BYTES_PER_ELEMENT;
    const floats = new type(copy, 0, Math.floor(copy.byteLength / size));
    const own = coverage(
      views.filter((view) => view instanceof type),
      size,
    );
    const others = coverage(
      views.filter((view) => !(view instanceof type)),
      size,
    );
    let other = 0;
    let i = 0;
    for (const { start, end } of own) {
      for (i = Math.max(i, start); i < end; i++) {
        if (!Number.isNaN(floats[i])) continue;
        while (other < others.length && others[other]!.end <= i) other++;
        if (other < others.length && others[other]!.start <= i) continue;
        if (size === 4) {
          words[i] = FLOAT32_NAN;
        } else {
          words[2 * i] = 0;
          words[2 * i + 1] = FLOAT64_NAN_HIGH;
        }
      }
    }
  }
  return copy;
}

/** The elements of `size` bytes that each view touches, ordered by their start. */
function coverage(views: readonly ArrayBufferView[], size: number): { start: number; end: number }[] {
  return views
    .filter((view) => view.byteLength > 0)
    .map(({ byteOffset, byteLength }) => ({
      start: Math.floor(byteOffset / size),
      end: Math.ceil((byteOffset + byteLength) / size),
    }))
    .sort((a, b) => a.start - b.start);
}
