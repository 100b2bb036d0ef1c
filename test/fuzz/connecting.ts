// Valid inputs for the decoders that get machines connected. Each refuses by returning nothing, and never throws.

import type { ShapeSpec } from "../../src/game/field-spec.ts";
import type { Random } from "../../src/game/types.ts";
import { FROM_COORDINATOR, FROM_MACHINE, fromCoordinator, fromMachine, NOTICE } from "../../src/wire/coordinator.ts";
import { FROM_FLEET, fromFleet, TO_FLEET, toFleet } from "../../src/wire/fleet-socket.ts";
import * as lan from "../../src/wire/lan.ts";
import { decodeRelayControl, decodeTicket, RELAY_HEADER_BYTES, RelayCode } from "../../src/wire/relay.ts";
import { FROM_SEARCHER, fromSearcher, TO_SEARCHER, toSearcher } from "../../src/wire/search-socket.ts";
import {
  CALL_ID_BYTES,
  decodePunch,
  decodeSignal,
  encodePunch,
  encodeSignal,
  Punch,
  SHAPES,
} from "../../src/wire/signals.ts";
import { answerBindingRequest, decodeBindingResponse, encodeBindingRequest } from "../../src/wire/stun.ts";
import { invent } from "./mutate.ts";

type Format = [name: string, samples: Uint8Array[], decode: (bytes: Uint8Array) => unknown];

export function connectingFormats(random: Random): Format[] {
  const some = (shape: ShapeSpec, encode: (values: never) => Uint8Array, fixed = {}) =>
    Array.from({ length: 10 }, () => encode({ ...invent(random, shape), ...fixed } as never));
  const everyKind = (table: Record<string, ShapeSpec>, encode: (message: never) => Uint8Array) =>
    Object.entries(table).flatMap(([kind, shape]) => some(shape, encode, { kind }));

  const call = "ab".repeat(CALL_ID_BYTES);
  const request = encodeBindingRequest(new Uint8Array(12));
  const answer = (bytes: Uint8Array) =>
    ["127.0.0.1", "::1"].flatMap((host) => answerBindingRequest(bytes, host, 1) ?? []);
  const ones = Array.from({ length: 100 }, (_, length) => new Uint8Array(RELAY_HEADER_BYTES + length).fill(1));
  const controls = Object.values(RelayCode).flatMap((code) => ones.map((bytes) => bytes.with(0, code)));
  const signals = Object.entries(SHAPES).flatMap(([kind, shape]) => some(shape, encodeSignal, { kind, call }));
  return [
    ["to the coordinator", everyKind(FROM_MACHINE, fromMachine.encode), fromMachine.decode],
    ["from the coordinator", everyKind(FROM_COORDINATOR, fromCoordinator.encode), fromCoordinator.decode],
    ["from a searcher", everyKind(FROM_SEARCHER, fromSearcher.encode), fromSearcher.decode],
    ["to a searcher", everyKind(TO_SEARCHER, toSearcher.encode), toSearcher.decode],
    ["from a fleet", everyKind(FROM_FLEET, fromFleet.encode), fromFleet.decode],
    ["to a fleet", everyKind(TO_FLEET, toFleet.encode), toFleet.decode],
    ["signals", signals, decodeSignal],
    ["punches", [encodePunch(Punch.beckon, call)], decodePunch],
    ["STUN requests", [request], (bytes) => answer(bytes).length],
    ["STUN responses", answer(request), decodeBindingResponse],
    ["relay tickets", ones.filter(decodeTicket), decodeTicket],
    ["relay control", controls.filter(decodeRelayControl), decodeRelayControl],
    ["LAN questions", some(lan.QUESTION, lan.encodeQuestion), lan.decodeQuestion],
    ["LAN answers", some(lan.ANSWER, lan.encodeAnswer), lan.decodeAnswer],
    ["LAN notices", some(NOTICE, lan.encodeNotice), lan.decodeNotice],
  ];
}
