import Noise from "noise-handshake";
import NoiseCipher from "noise-handshake/cipher.js";
import { describe, expect, it } from "vitest";
import { Cipher } from "../../src/link/cipher.ts";
import { fingerprintOf, keysFromIdentity } from "../../src/link/keys.ts";
import { Initiator, Responder, type SessionKeys } from "../../src/link/noise.ts";
import { Code } from "../../src/wire/datagrams.ts";
import { pattern } from "./harness.ts";

const prologue = pattern(17);
const payload = pattern(2);
const identity = keysFromIdentity("identity");
const ephemeral = keysFromIdentity("ephemeral");
const hex = (bytes: Uint8Array) => Buffer.from(bytes).toString("hex");

function independentPeer(isInitiator: boolean) {
  const peer = new Noise("XX", isInitiator);
  peer.initialise(Buffer.from(prologue));
  return peer;
}

function expectSameSession(keys: SessionKeys, peer: ReturnType<typeof independentPeer>): void {
  expect([keys.sendKey, keys.receiveKey, keys.handshakeHash, keys.remoteKey, identity.publicKey].map(hex)).toEqual(
    [peer.rx, peer.tx, peer.hash, peer.s.publicKey, peer.rs].map(hex),
  );
  const ours = new Cipher(keys, 1);
  const theirs = new NoiseCipher(peer.rx);
  for (let counter = 0; counter < 300; counter++) {
    const datagram = Buffer.from(ours.seal(Code.packet, payload));
    expect(hex(theirs.decrypt(datagram.subarray(5), datagram.subarray(0, 5)))).toBe(hex(payload));
  }
}

describe("the Noise handshake", () => {
  it("agrees with an independent responder", () => {
    const peer = independentPeer(false);
    const initiator = new Initiator(prologue, identity, ephemeral);
    peer.recv(Buffer.from(initiator.first));
    const second = initiator.readSecond(peer.send(Buffer.from(payload)))!;
    expect(hex(second.payload)).toBe(hex(payload));
    const { third, keys } = second.finish();
    peer.recv(Buffer.from(third));
    expectSameSession(keys, peer);
  });

  it("agrees with an independent initiator", () => {
    const peer = independentPeer(true);
    const responder = Responder.answer(prologue, identity, ephemeral, peer.send(), payload)!;
    expect(hex(peer.recv(Buffer.from(responder.second)))).toBe(hex(payload));
    expectSameSession(responder.readThird(peer.send())!, peer);
  });

  it("refuses altered messages and then takes the true ones", () => {
    const altered = (bytes: Uint8Array, at: number) => bytes.map((byte, index) => (index === at ? byte ^ 1 : byte));
    const initiator = new Initiator(prologue, identity, ephemeral);
    const responder = Responder.answer(prologue, identity, keysFromIdentity("other"), initiator.first, payload)!;
    for (const at of [0, 40, 80, 97]) expect(initiator.readSecond(altered(responder.second, at))).toBeUndefined();
    const { third, keys } = initiator.readSecond(responder.second)!.finish();
    for (const at of [0, 10, 20, 47, 63]) expect(responder.readThird(altered(third, at))).toBeUndefined();
    expect(responder.readThird(third)?.handshakeHash).toEqual(keys.handshakeHash);
  });

  it("refuses another prologue and a key of low order", () => {
    const initiator = new Initiator(prologue, identity, ephemeral);
    const responder = Responder.answer(pattern(17, 1), identity, ephemeral, initiator.first, payload)!;
    expect(initiator.readSecond(responder.second)).toBeUndefined();
    expect(Responder.answer(prologue, identity, ephemeral, new Uint8Array(32), payload)).toBeUndefined();
  });
});

it("gives each identity its own lasting fingerprint", () => {
  const fingerprint = fingerprintOf(identity.publicKey);
  expect(fingerprint).toMatch(/^[0-9a-f]{32}$/);
  expect(fingerprintOf(keysFromIdentity("identity").publicKey)).toBe(fingerprint);
  expect(fingerprintOf(ephemeral.publicKey)).not.toBe(fingerprint);
});
