import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { MalformedError } from "../../src/base/errors.ts";
import { World } from "../../src/lockstep/replica/world.ts";
import { decodeLoad, encodeLoad } from "../../src/lockstep/session/format.ts";
import { compress, decompress } from "../../src/state/compress.ts";
import { encodeState } from "../../src/state/snapshot.ts";
import { decodeTurn, encodeTurn } from "../../src/wire/commands.ts";
import { MAX_SEAT } from "../../src/wire/limits.ts";
import { decodeMessage, encodeMessage, type MessageKind, SHAPES } from "../../src/wire/messages.ts";
import { decodePacket, encodePacket, type Packet } from "../../src/wire/packets.ts";
import { inventCommand, inventMessage, recordCorpus } from "./corpus.ts";
import { decodersOf } from "./decoders.ts";
import { fuzzMatch, LIARS } from "./live.ts";
import { seeded } from "./mutate.ts";
import { MAX_ALLOCATED_BYTES, trial } from "./trial.ts";

const corpus = await recordCorpus(seeded(1));
const { machine } = corpus;
const { codec, rules } = machine;
const worldContext = machine.decodingContext();

const check = <T>(values: fc.Arbitrary<T>, numRuns: number, holds: (value: T) => void) =>
  fc.assert(fc.property(values, holds), { seed: 1, numRuns });
const truncationsOf = (bytes: Uint8Array) => Array.from(bytes, (_, length) => bytes.slice(0, length));
const extended = (bytes: Uint8Array) => Uint8Array.from([...bytes, 0]);
const damagedEnds = (bytes: Uint8Array) => [...truncationsOf(bytes), extended(bytes)];

/** Those of the inputs that are not refused as malformed. */
function takenOf(inputs: Uint8Array[], decode: (bytes: Uint8Array) => unknown): Uint8Array[] {
  return inputs.filter((input) => {
    try {
      decode(input);
      return true;
    } catch (error) {
      if (error instanceof MalformedError) return false;
      throw error;
    }
  });
}

const random = fc.nat().map(seeded);
const command = random.map((it) => inventCommand(it, machine));
const seat = fc.option(fc.nat(MAX_SEAT));
const [uint32, counter] = [2 ** 32 - 1, 2 ** 39].map((max) => fc.integer({ min: 0, max })) as [
  fc.Arbitrary<number>,
  fc.Arbitrary<number>,
];
const bytes = fc.uint8Array({ maxLength: 6 });
const report = fc.record({
  ...{ seat, tick: counter, lookAhead: fc.nat(255), checksum: uint32 },
  ...{ buffered: fc.nat(2 ** 28), missing: fc.nat() },
});
const packet = fc.oneof(
  fc.tuple(report, counter, fc.array(fc.record({ age: fc.nat(255), bytes }))).map(([report, first, commands]) => {
    return { kind: "commands", report, firstSequence: commands.length > 0 ? first : 0, commands };
  }),
  fc.tuple(uint32, counter, fc.nat(0xffff), fc.nat(300), fc.array(bytes)).map(([epoch, last, clock, gap, turns]) => {
    return { kind: "turns", epoch, newest: last + turns.length + gap, clock, first: last + 1, turns };
  }),
  uint32.map((scenario) => ({ kind: "keepAlive", scenario })),
  fc
    .tuple(counter, counter)
    .map(([turn, nextSequence]) => ({ kind: "caughtUp", turn, checksum: turn >>> 0, nextSequence })),
  seat.map((successor) => ({ kind: "signOff", successor })),
) as fc.Arbitrary<Packet>;

describe("what was encoded decodes to the same, and every truncation or extension is refused", () => {
  test("packets, except where a cut leaves the report alone", () => {
    check(packet, 300, (sent) => {
      const encoded = encodePacket(sent);
      expect(decodePacket(encoded)).toEqual(sent);
      const taken = damagedEnds(encoded).map(decodePacket);
      const isSplit = sent.kind === "commands" && sent.commands.length > 0;
      expect(taken.filter((it) => typeof it !== "string")).toEqual(
        isSplit ? [{ ...sent, firstSequence: 0, commands: [] }] : [],
      );
    });
  });

  test.each(Object.keys(SHAPES) as MessageKind[])("the message %s", (kind) => {
    check(random, 10, (it) => {
      const sent = inventMessage(it, undefined, kind);
      const encoded = encodeMessage(sent);
      expect(decodeMessage(encoded)).toEqual(sent);
      expect(new Set(damagedEnds(encoded).map(decodeMessage))).toEqual(new Set(["D3"]));
    });
  });

  test("commands", () => {
    check(command, 300, (sent) => {
      const encoded = codec.encode(sent);
      expect(codec.decode(encoded)).toEqual(sent);
      expect(takenOf(damagedEnds(encoded), (input) => codec.decode(input))).toEqual([]);
    });
  });

  test("turns, except between two commands, where the packet's own length guards them", () => {
    const entry = fc.record({ author: seat, bytes: command.map((it) => codec.encode(it)) });
    check(fc.array(entry, { maxLength: 5 }), 60, (entries) => {
      const encoded = encodeTurn(entries);
      expect(decodeTurn(encoded)).toEqual(entries);
      const shorter = entries.map((_, count) => encodeTurn(entries.slice(0, count)));
      expect(takenOf(damagedEnds(encoded), (input) => codec.checkTurn(input))).toEqual(shorter);
    });
  });

  test("world snapshots, whatever commands led to them", () => {
    const read = (input: Uint8Array) => World.decode(input, worldContext);
    const entry = fc.record({
      author: fc.option(fc.nat(3), { freq: 2 }),
      bytes: command.map((it) => codec.encode(it)),
    });
    const history = fc.array(fc.array(entry, { maxLength: 4 }).map(encodeTurn), { maxLength: 6 });
    check(fc.tuple(fc.constantFrom(...corpus.worlds), history), 25, ([start, turns]) => {
      const world = read(start);
      for (const turn of turns) world.apply(turn);
      const encoded = world.encode();
      expect(read(encoded).encode()).toEqual(encoded);
      expect(takenOf(damagedEnds(encoded), read)).toEqual([]);
    });
  });

  test("load blobs, cut before or after compression", () => {
    const read = (input: Uint8Array) => decodeLoad(input, worldContext);
    const load = read(corpus.load);
    check(fc.tuple(uint32, fc.jsonValue(), fc.subarray([...load.roster.held])), 4, ([checksum, value, entering]) => {
      const sent = { ...load, checksum, entering, simulation: encodeState({ value }, rules.classes) };
      const encoded = encodeLoad(sent, worldContext);
      expect(encodeLoad(read(encoded), worldContext)).toEqual(encoded);
      expect(read(encoded)).toMatchObject({ checksum, entering });
      expect(takenOf([...damagedEnds(encoded), ...damagedEnds(decompress(encoded)).map(compress)], read)).toEqual([]);
    });
  });
});

describe("a short run of the fuzzer", () => {
  test.each(decodersOf(corpus, seeded(2)))("reaches both verdicts on $name", async (decoder) => {
    const verdicts = new Set<boolean>();
    for (let left = 100 + 3 * decoder.share; left > 0; left--) verdicts.add(await trial(decoder, decoder.next()));
    expect(verdicts.size).toBe(2);
  });

  test.each(LIARS)("does a live match no harm as a lying %s", async (lying) => {
    expect(await fuzzMatch(corpus, 1, lying)).toBeGreaterThan(0);
  });

  test("notices a foreign exception and a large allocation", async () => {
    const planted = (decode: () => unknown) => trial({ name: "x", decode, mayThrow: () => false }, Uint8Array.of(7));
    await expect(planted(() => new Array(-1))).rejects.toThrow("a foreign exception for the input 07");
    await expect(planted(() => new Uint8Array(8 * MAX_ALLOCATED_BYTES))).rejects.toThrow("were allocated");
  });
});
