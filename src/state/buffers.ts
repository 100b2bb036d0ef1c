// A NaN's bits vary between engines, and within one as code warms up, so they must not reach a checksum or snapshot.
// Where views of different types overlap, the same bits may be somebody's integer, and are left alone.

const FLOAT32_NAN = 0x7fc00000;
const FLOAT64_NAN_HIGH = 0x7ff80000;

/** The buffers that a walk meets, in that order, each with the views of it that the state holds. */
export class BufferList {
  private readonly views = new Map<ArrayBuffer, ArrayBufferView[]>();

  addBuffer(buffer: ArrayBuffer): void {
    this.views.set(buffer, []);
  }

  addView(view: ArrayBufferView): void {
    this.views.get(view.buffer as ArrayBuffer)!.push(view);
  }

  /** Each buffer that is not empty: itself, or a copy if it holds NaNs that had to be made alike. */
  *canonical(): Generator<ArrayBuffer> {
    for (const [buffer, views] of this.views) {
      if (buffer.byteLength > 0) yield views.some(holdsNaN) ? withCanonicalNaNs(buffer, views) : buffer;
    }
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
function coverage(views: readonly ArrayBufferView[], size: number): { start: number; end: number }[] {
  return views
    .filter((view) => view.byteLength > 0)
    .map(({ byteOffset, byteLength }) => ({
      start: Math.floor(byteOffset / size),
      end: Math.ceil((byteOffset + byteLength) / size),
    }))
    .sort((a, b) => a.start - b.start);
}
