// Packs values into bits by their field types.

import { ByteWriter } from "../base/bytes.ts";
import { MalformedError, unlessMalformed } from "../base/errors.ts";
import { type FieldSpec, isId, type ListSpec, ownValue, type ShapeSpec } from "../game/field-spec.ts";
import type { Shape, ValuesOf } from "../game/fields.ts";
import { BitReader, BitWriter, widthOf } from "./bits.ts";
import { IDS, type Range, readInteger, readIntegers, writeInteger, writeIntegers } from "./integers.ts";

/** Up to this maximum a length has a fixed width, which is then never more than the shortest varuint. */
const MAX_FIXED_LENGTH = 15;
const ASCII_BITS = 7;
const CODE_UNIT_BITS = 16;
const CODE_UNITS_PER_CALL = 4096;

const floatBits = new DataView(new ArrayBuffer(8));

/** Packs values that are known to fit their shape, in the order of its keys. */
export function encodeValues<S extends Shape>(shape: S, values: ValuesOf<S>): Uint8Array {
  const writer = new BitWriter();
  writeMembers(writer, shape, values);
  return writer.finish();
}

/** Returns values that fit the shape, or throws `MalformedError`. Every element of a list costs its sender a bit. */
export function decodeValues<S extends Shape>(shape: S, bytes: Uint8Array): ValuesOf<S> {
  const reader = new BitReader(bytes);
  const values = readMembers(reader, shape);
  reader.end();
  return values as ValuesOf<S>;
}

type Shapes = Readonly<Record<string, Shape>>;
export type MessageOf<Table extends Shapes, Kind extends keyof Table = keyof Table> = {
  [K in Kind]: { readonly kind: K } & ValuesOf<Table[K]>;
}[Kind];

/** For messages that are a byte for the kind, which is its place in the table, and then that kind's fields. */
export function codecOf<Table extends Shapes>(table: Table) {
  const kinds = Object.keys(table);
  return {
    encode(message: MessageOf<Table>): Uint8Array {
      const fields = encodeValues(table[message.kind]!, message as never);
      return new ByteWriter(fields.length + 1)
        .u8(kinds.indexOf(message.kind as string))
        .bytes(fields)
        .finish();
    },
    /** The whole message, or nothing. */
    decode(bytes: Uint8Array): MessageOf<Table> | undefined {
      const kind = kinds[bytes[0]!];
      if (!kind) return undefined;
      return unlessMalformed(() => ({ kind, ...decodeValues(table[kind]!, bytes.subarray(1)) }) as MessageOf<Table>);
    },
  };
}

function write(writer: BitWriter, field: FieldSpec, value: unknown): void {
  switch (field.kind) {
    case "int":
      writeInteger(writer, field, value as number);
      break;
    case "float":
      floatBits.setFloat64(0, value as number, true);
      writer.bits(floatBits.getUint32(0, true), 32);
      writer.bits(floatBits.getUint32(4, true), 32);
      break;
    case "bool":
      writer.flag(value as boolean);
      break;
    case "string":
      writeString(writer, value as string, field.maxLength);
      break;
    case "bytes":
      writeLength(writer, (value as Uint8Array).length, field.maxLength);
      writer.bytes(value as Uint8Array);
      break;
    case "enum":
      writer.bits(field.values.indexOf(value as string | number), widthOf(field.values.length - 1));
      break;
    case "list":
      writeList(writer, field, value as unknown[]);
      break;
    case "object":
      writeMembers(writer, field.shape, value as object);
      break;
    case "optional":
      writer.flag(value !== undefined);
      if (value !== undefined) write(writer, field.inner, value);
      break;
    default:
      writeInteger(writer, IDS, value as number);
  }
}

function read(reader: BitReader, field: FieldSpec): unknown {
  switch (field.kind) {
    case "int":
      return readInteger(reader, field);
    case "float":
      return readFloat(reader);
    case "bool":
      return reader.flag();
    case "string":
      return readString(reader, field.maxLength);
    case "bytes":
      return reader.bytes(readLength(reader, field.maxLength));
    case "enum":
      return field.values[readInteger(reader, { min: 0, max: field.values.length - 1 })];
    case "list":
      return readList(reader, field);
    case "object":
      return readMembers(reader, field.shape);
    case "optional":
      return reader.flag() ? read(reader, field.inner) : undefined;
    default:
      return readInteger(reader, IDS);
  }
}

function writeMembers(writer: BitWriter, shape: ShapeSpec, values: object): void {
  for (const key of Object.keys(shape)) write(writer, shape[key]!, ownValue(values, key));
}

function readMembers(reader: BitReader, shape: ShapeSpec): Record<string, unknown> {
  const values: Record<string, unknown> = {};
  for (const key of Object.keys(shape)) {
    const value = read(reader, shape[key]!);
    if (value !== undefined) values[key] = value;
  }
  return values;
}

function readFloat(reader: BitReader): number {
  floatBits.setUint32(0, reader.bits(32), true);
  floatBits.setUint32(4, reader.bits(32), true);
  const value = floatBits.getFloat64(0, true);
  if (!Number.isFinite(value)) throw new MalformedError("a number is not finite");
  return value;
}

function writeLength(writer: BitWriter, length: number, maxLength: number): void {
  if (maxLength <= MAX_FIXED_LENGTH) writer.bits(length, widthOf(maxLength));
  else writer.varuint(length);
}

function readLength(reader: BitReader, maxLength: number): number {
  const length = maxLength <= MAX_FIXED_LENGTH ? reader.bits(widthOf(maxLength)) : reader.varuint();
  if (length > maxLength) throw new MalformedError(`a length is above its limit of ${maxLength}`);
  if (length > reader.remainingBits) throw new MalformedError("the data ends too early");
  return length;
}

// Code units, not UTF-8, which would replace lone surrogates.
function writeString(writer: BitWriter, text: string, maxLength: number): void {
  writeLength(writer, text.length, maxLength);
  if (text.length === 0) return;
  const wide = /[\u0080-\uffff]/.test(text);
  writer.flag(wide);
  for (let index = 0; index < text.length; index++) {
    writer.bits(text.charCodeAt(index), wide ? CODE_UNIT_BITS : ASCII_BITS);
  }
}

function readString(reader: BitReader, maxLength: number): string {
  const length = readLength(reader, maxLength);
  const width = length > 0 && reader.flag() ? CODE_UNIT_BITS : ASCII_BITS;
  let text = "";
  while (text.length < length) {
    const units: number[] = [];
    for (let left = Math.min(length - text.length, CODE_UNITS_PER_CALL); left > 0; left--) {
      units.push(reader.bits(width));
    }
    text += String.fromCharCode(...units);
  }
  return text;
}

function writeList(writer: BitWriter, { element, maxLength }: ListSpec, items: readonly unknown[]): void {
  writeLength(writer, items.length, maxLength);
  const range = rangeOf(element);
  const padded = takesNoBits(element);
  if (range && !padded) {
    writeIntegers(writer, range, items as number[]);
    return;
  }
  for (const item of items) {
    if (padded) writer.flag(false);
    write(writer, element, item);
  }
}

function readList(reader: BitReader, { element, maxLength }: ListSpec): unknown[] {
  const length = readLength(reader, maxLength);
  const range = rangeOf(element);
  const padded = takesNoBits(element);
  if (range && !padded) {
    const integers = readIntegers(reader, range, length);
    return range === IDS ? [...new Set(integers)] : integers;
  }
  const items: unknown[] = [];
  while (items.length < length) {
    if (padded && reader.flag()) throw new MalformedError("a padding bit is set");
    items.push(read(reader, element));
  }
  return items;
}

function rangeOf(field: FieldSpec): Range | undefined {
  if (isId(field)) return IDS;
  return field.kind === "int" ? field : undefined;
}

/** Such a field has one possible value. In a list it is padded to a bit, or a length alone could fill the memory. */
function takesNoBits(field: FieldSpec): boolean {
  if (field.kind === "int") return field.min === field.max;
  if (field.kind === "enum") return field.values.length === 1;
  if (field.kind === "object") return Object.values(field.shape).every(takesNoBits);
  return "maxLength" in field && field.maxLength === 0;
}
