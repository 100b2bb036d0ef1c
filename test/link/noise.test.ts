import { describe, expect, it } from "vitest";
import { inviteCodeOf, ownerSecretOf, successorSecretOf } from "../../src/connect/invite-code.ts";
import { Cipher } from "../../src/link/cipher.ts";
import { fingerprintOf, keysFromIdentity } from "../../src/link/keys.ts";
import { Initiator, Responder, type SessionKeys } from "../../src/link/noise.ts";
import { Code } from "../../src/wire/datagrams.ts";
import { pattern } from "./harness.ts";
import { independentPeer } from "./noise-c.ts";

const prologue = pattern(17);
const payload = pattern(2);
const identity = keysFromIdentity("identity");
const ephemeral = keysFromIdentity("ephemeral");
const hex = (bytes: Uint8Array) => Buffer.from(bytes).toString("hex");

function expectSameSession(keys: SessionKeys, { handshake, publicKey }: ReturnType<typeof independentPeer>): void {
  expect([keys.handshakeHash, keys.remoteKey, identity.publicKey].map(hex)).toEqual(
    [handshake.GetHandshakeHash(), publicKey, handshake.GetRemotePublicKey()].map(hex),
  );
  const ours = new Cipher(keys, 1);
  const [sending, receiving] = handshake.Split();
  for (let counter = 0; counter < 300; counter++) {
    const datagram = ours.seal(Code.packet, payload);
    const header = datagram.subarray(0, 5);
    expect(hex(receiving.DecryptWithAd(header, datagram.subarray(5)))).toBe(hex(payload));
    const bytes = Buffer.concat([header, sending.EncryptWithAd(header, payload)]);
    expect(hex(ours.open({ code: Code.packet, linkId: 1, bytes }, counter))).toBe(hex(payload));
  }
}

describe("the Noise handshake", () => {
  it("agrees with an independent responder", () => {
    const peer = independentPeer(false, prologue);
    const initiator = new Initiator(prologue, identity, ephemeral);
    peer.handshake.ReadMessage(initiator.first);
    const second = initiator.readSecond(peer.handshake.WriteMessage(payload))!;
    expect(hex(second.payload)).toBe(hex(payload));
    const { third, keys } = second.finish();
    peer.handshake.ReadMessage(third);
    expectSameSession(keys, peer);
  });

  it("agrees with an independent initiator", () => {
    const peer = independentPeer(true, prologue);
    const responder = Responder.answer(prologue, identity, ephemeral, peer.handshake.WriteMessage(), payload)!;
    expect(hex(peer.handshake.ReadMessage(responder.second, true))).toBe(hex(payload));
    expectSameSession(responder.readThird(peer.handshake.WriteMessage())!, peer);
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

// Saves hold fingerprints, and people hold invite codes, so what an identity leads to must never change.
it("gives each identity its own lasting fingerprint and invite code", () => {
  expect(fingerprintOf(identity.publicKey)).toBe("f3dd65d9c88eaeeaa4607f98f359ceac");
  expect(fingerprintOf(ephemeral.publicKey)).not.toBe(fingerprintOf(identity.publicKey));
  expect(inviteCodeOf(successorSecretOf(ownerSecretOf(identity, "march")))).toBe("4W7N-196A-BN8Q");
});
