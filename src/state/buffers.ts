// Two things in a buffer must not reach a checksum or a snapshot. Bytes outside the state's views may be anybody's, as in
// Node's pool of Buffers. A NaN's bits vary between engines, and within one as code warms up; but where views of
// different types overlap, the same bits may be somebody's integer, and are left alone.

const FLOAT32_NAN = 0x7fc00000;
const FLOAT64_NAN_HIGH = 0x7ff80000;

const PIECE = new Uint8Array(16 * 1024);

interface Range {
  readonly start: number;
  readonly end: number;
}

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

  /**
   * The bytes of all buffers, with their NaNs made alike and zeros where no view reaches. Each piece starts at a
   * multiple of 4 in its buffer, and is good until the next is asked for.
   */
  *canonical(keepsUnreached = false): Generator<ArrayBuffer> {
    for (const [buffer, { views, mentions }] of this.uses) {
      if (buffer.byteLength === 0) continue;
      const bytes = views.some(holdsNaN) ? withCanonicalNaNs(buffer, views) : buffer;
      if (keepsUnreached || mentions > views.length || filledLength(views) === bytes.byteLength) yield bytes;
      else yield* reachedPieces(new Uint8Array(bytes), coverage(views, 1));
    }
  }
}

/** Most views fill their buffer, alone or one after another, which takes no sorting to see. */
function filledLength(views: readonly ArrayBufferView[]): number {
  let filled = 0;
  for (const { byteOffset, byteLength } of views) {
    if (byteOffset <= filled) filled = Math.max(filled, byteOffset + byteLength);
  }
  return filled;
}

/** Through one small piece of memory, since a copy of the buffer would double a checksum's time. */
function* reachedPieces(bytes: Uint8Array, ranges: readonly Range[]): Generator<ArrayBuffer> {
  let next = 0;
  let covered = 0;
  for (let at = 0; at < bytes.length; at += PIECE.length) {
    const end = Math.min(at + PIECE.length, bytes.length);
    PIECE.set(bytes.subarray(at, end));
    for (; next < ranges.length && ranges[next]!.start < end; next++) {
      PIECE.fill(0, Math.max(covered - at, 0), ranges[next]!.start - at);
      covered = Math.max(covered, ranges[next]!.end);
    }
    PIECE.fill(0, Math.max(covered - at, 0), end - at);
    yield end - at === PIECE.length ? PIECE.buffer : PIECE.buffer.slice(0, end - at);
  }
}

function holdsNaN(view: ArrayBufferView): boolean {
  return (view instanceof Float64Array || view instanceof Float32Array) && view.includes(Number.NaN);
}

function withCanonicalNaNs(buffer: ArrayBuffer, views: readonly ArrayBufferView[]): ArrayBuffer {
  const copy = buffer.slice(0);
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
function coverage(views: readonly ArrayBufferView[], size: number): Range[] {
  return views
    .filter((view) => view.byteLength > 0)
    .map(({ byteOffset, byteLength }) => ({
      start: Math.floor(byteOffset / size),
      end: Math.ceil((byteOffset + byteLength) / size),
    }))
    .sort((a, b) => a.start - b.start);
}
