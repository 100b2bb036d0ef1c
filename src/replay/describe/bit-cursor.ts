// Reads what `wire/fields.ts` packs, from any bit on. A search tries most places in vain, so nothing here throws.

const MAX_LENGTH_WIDTH = 15;

export class BitCursor {
  constructor(
    private readonly bytes: Uint8Array,
    public at = 0,
  ) {}

  get remaining(): number {
    return 8 * this.bytes.length - this.at;
  }

  /** Another cursor, that many bits on. */
  ahead(bits = 0): BitCursor {
    return new BitCursor(this.bytes, this.at + bits);
  }

  /** Zeros past the end. */
  bits(width: number): number {
    let value = 0;
    for (let weight = 1, end = this.at + width; this.at < end; this.at++, weight *= 2) {
      if ((this.bytes[this.at >>> 3] ?? 0) & (1 << (this.at & 7))) value += weight;
    }
    return value;
  }

  flag(): boolean {
    return this.bits(1) === 1;
  }

  float(): number {
    const words = new DataView(new ArrayBuffer(8));
    words.setUint32(0, this.bits(32), true);
    words.setUint32(4, this.bits(32), true);
    return words.getFloat64(0, true);
  }

  /** A varuint: its width in four bits if that is below 8, and else in five. Infinite if it is too wide for a length. */
  length(): number {
    const width = this.flag() ? this.bits(3) : this.flag() ? 8 + this.bits(3) : MAX_LENGTH_WIDTH + 1;
    if (width > MAX_LENGTH_WIDTH) return Number.POSITIVE_INFINITY;
    return width === 0 ? 0 : (1 << (width - 1)) + this.bits(width - 1);
  }

  /** Of a field whose longest is 16 or more. Nothing if no writer would have packed a string so. */
  string(maxLength: number): string | undefined {
    const length = this.length();
    if (length > maxLength) return undefined;
    const isWide = length > 0 && this.flag();
    let text = "";
    while (text.length < length) text += String.fromCharCode(this.bits(isWide ? 16 : 7));
    return this.remaining >= 0 && isWide === /[\u0080-\uffff]/.test(text) ? text : undefined;
  }
}
