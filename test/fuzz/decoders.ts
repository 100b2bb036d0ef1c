// Every decoder of the project, with a source of damaged input for it and the failures that it may report.

import { LockstrideError, MalformedError } from "../../src/base/errors.ts";
import { decodeReportFile } from "../../src/files/report/file.ts";
import { readReport } from "../../src/files/report/read.ts";
import { summarize } from "../../src/files/report/summary.ts";
import { decodeSave } from "../../src/files/save-file.ts";
import type { Random } from "../../src/game/types.ts";
import { describeFile, openReplay } from "../../src/index.ts";
import { decodeContent, encodeContent } from "../../src/lockstep/replica/content.ts";
import { World } from "../../src/lockstep/replica/world.ts";
import { decodeLoad } from "../../src/lockstep/session/format.ts";
import { compress, decompress } from "../../src/state/compress.ts";
import { decodeState, encodeState } from "../../src/state/snapshot.ts";
import { decodeDatagram } from "../../src/wire/datagrams.ts";
import { decodeValues, encodeValues } from "../../src/wire/fields.ts";
import { decodeFrames, encodeFrames } from "../../src/wire/frames.ts";
import { decodeMessage, encodeMessage, type Message } from "../../src/wire/messages.ts";
import { decodePacket } from "../../src/wire/packets.ts";
import { classes, sampler } from "../state/states.ts";
import { connectingFormats } from "./connecting.ts";
import { type Corpus, everyField, game, inventCommand } from "./corpus.ts";
import { invent, mutate, mutateFile, mutatePacked, oneOf } from "./mutate.ts";

const REPLAY_TICKS = 10;

export interface Decoder {
  readonly name: string;
  /** Its part of a run, relative to the others. */
  readonly share: number;
  next(): Uint8Array;
  /** Throws, or returns something false, to refuse. */
  decode(bytes: Uint8Array): unknown;
  mayThrow(error: unknown): boolean;
}

const never = () => false;
const malformed = (error: unknown) => error instanceof MalformedError;
const reported = (error: unknown) => error instanceof LockstrideError;
const malformedOrNewer = (error: unknown) => malformed(error) || (reported(error) && error.code === "incompatible");

export function decodersOf(corpus: Corpus, random: Random): Decoder[] {
  const { machine } = corpus;
  const { codec, rules } = machine;
  const worldContext = machine.decodingContext();
  const many = (make: () => Uint8Array) => Array.from({ length: 200 }, make);
  const from = (samples: Uint8Array[]) => () => mutate(random, oneOf(random, samples), oneOf(random, samples));
  const decoder = (name: string, share: number, ...rest: [Decoder["next"], Decoder["decode"], Decoder["mayThrow"]]) => {
    return { name, share, next: rest[0], decode: rest[1], mayThrow: rest[2] };
  };

  const frames = corpus.packets.map((packet, index) => {
    const ack = { highestLow: index, delayMs: index, loss: 3, bitmap: packet.slice(0, index % 4) };
    const fragment = { stream: index % 3, offset: 1000 * index, bytes: packet };
    const parts = [{ ack }, { fragment, packet }, { ack, fragment }, { ping: true, challenge: new Uint8Array(8) }];
    return encodeFrames(parts[index % parts.length]!);
  });
  const values = many(() => encodeValues(everyField, invent(random, everyField) as never));
  const commands = many(() => codec.encode(inventCommand(random, machine)));
  const states = [sampler(), machine.stateData()].map((state) => encodeState(state, classes));
  const packed = [...states, ...corpus.worlds, new Uint8Array(70_000)].map(compress);
  const reports = corpus.messages.filter((bytes) => (decodeMessage(bytes) as Message).kind === "report");

  function readMessage(bytes: Uint8Array): unknown {
    const message = decodeMessage(bytes);
    if (typeof message === "string") return false;
    return message.kind === "report" ? readReport(message, machine) : encodeMessage(message);
  }

  async function playReplay(bytes: Uint8Array): Promise<boolean> {
    const replay = await openReplay(game, bytes);
    replay.seek(Math.max(0, Math.min(replay.length, replay.start + REPLAY_TICKS)));
    replay.seek(replay.length);
    return true;
  }

  const readPacket = (bytes: Uint8Array) => typeof decodePacket(bytes) !== "string";
  const readTurn = (bytes: Uint8Array) => [codec.checkTurn(bytes)];
  const readWorld = (bytes: Uint8Array) => World.decode(bytes, worldContext).encode();
  const readLoad = (bytes: Uint8Array) => !new World(worldContext).engine.load(decodeLoad(bytes, worldContext));
  const readState = (bytes: Uint8Array) => [decodeState(bytes, classes)];
  const readSave = (bytes: Uint8Array) => decodeSave(bytes, rules);
  const readReportFile = (bytes: Uint8Array) => summarize(decodeReportFile(bytes).facts);
  return [
    decoder("datagrams", 80, from(corpus.datagrams), decodeDatagram, never),
    decoder("frames", 80, from(frames), decodeFrames, malformed),
    decoder("packets", 160, from(corpus.packets), readPacket, never),
    decoder("messages", 160, from(corpus.messages), readMessage, never),
    decoder("report messages", 10, from(reports), readMessage, never),
    decoder("field values", 100, from(values), (bytes) => decodeValues(everyField, bytes), malformed),
    decoder("commands", 100, from(commands), (bytes) => codec.decode(bytes), malformed),
    decoder("turns", 80, from(corpus.turns), readTurn, malformed),
    decoder("state snapshots", 100, from(states), readState, malformedOrNewer),
    decoder("compression", 20, from(packed), decompress, malformed),
    decoder("content", 20, from([encodeContent(machine.contentFiles())]), decodeContent, malformed),
    decoder("world snapshots", 50, from(corpus.worlds), readWorld, malformedOrNewer),
    decoder("load blobs", 15, () => mutatePacked(random, corpus.load), readLoad, malformedOrNewer),
    decoder("saves", 10, () => mutateFile(random, "save", corpus.save), readSave, reported),
    decoder("replays", 5, () => mutateFile(random, "replay", oneOf(random, corpus.replays)), playReplay, reported),
    decoder(
      "file descriptions",
      10,
      () =>
        random.int(0, 1)
          ? mutateFile(random, "save", corpus.save)
          : mutateFile(random, "replay", oneOf(random, corpus.replays)),
      describeFile,
      reported,
    ),
    decoder("report files", 10, () => mutateFile(random, "desync report", corpus.report), readReportFile, reported),
    ...connectingFormats(random).map(([name, samples, decode]) => decoder(name, 10, from(samples), decode, never)),
  ];
}
