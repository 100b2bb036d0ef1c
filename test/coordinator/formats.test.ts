import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parseCoordinatorUrl } from "../../src/connect/coordinator-client.ts";
import { inviteCodeOf, ownerSecretOf, parseInvite, successorSecretOf } from "../../src/connect/invite-code.ts";
import { keysFromIdentity } from "../../src/link/keys.ts";
import { fromCoordinator, fromMachine, MAX_COORDINATOR_MESSAGE_BYTES, PROBE_CODE } from "../../src/wire/coordinator.ts";
import { Code } from "../../src/wire/datagrams.ts";
import { decodeRelayControl, decodeTicket, RelayCode } from "../../src/wire/relay.ts";
import { answerBindingRequest, decodeBindingResponse, encodeBindingRequest, isStun } from "../../src/wire/stun.ts";
import { LISTING } from "./rig.ts";

const CODE = "01AB-CDEF-GHJK";
const ID = Uint8Array.from({ length: 12 }, (_, at) => 17 * at);

describe("invite codes", () => {
  const codeOf = (identity: string, game: string) =>
    inviteCodeOf(successorSecretOf(ownerSecretOf(keysFromIdentity(identity), game)));

  test("follow from the key and the game alone", () => {
    expect(codeOf("a", "farm")).toMatch(/^([0-9A-HJKMNP-TV-Z]{4}-){2}[0-9A-HJKMNP-TV-Z]{4}$/);
    expect(codeOf("a", "farm")).toBe(codeOf("a", "farm"));
    expect(new Set([codeOf("a", "farm"), codeOf("b", "farm"), codeOf("a", "war")]).size).toBe(3);
  });

  test("are read back as they are written", () => {
    const secret = fc.uint8Array({ minLength: 32, maxLength: 32 });
    const readsBack = (successor: Uint8Array) =>
      parseInvite(inviteCodeOf(successor).toLowerCase())?.code === inviteCodeOf(successor);
    fc.assert(fc.property(secret, readsBack), { seed: 1 });
  });

  test.each([
    "01abcdefghjk",
    " oi ab cd ef gh jk\n",
    "OlAB–CDEF—GHJK",
    "０１ＡＢ−ＣＤＥＦ\u00adＧＨＪＫ",
    "О1АВ-СDЕF-GНJК",
    `https://any.example/page?x=1&join=${CODE}`,
    `https://any.example/page#join=${CODE.toLowerCase()}`,
    `https://any.example/#/lobby?join=${CODE}`,
    `mygame://play?join=01AB%20CDEF+GHJK`,
  ])("%j is understood", (text) => expect(parseInvite(text)).toEqual({ code: CODE }));

  test("a coordinator's own link names it", () => {
    const found = parseInvite(`https://a.example:8443/play/join/${CODE}/`);
    expect(found).toEqual({ code: CODE, coordinator: "https://a.example:8443/play" });
  });

  test.each([
    "",
    "myserver:7340",
    "10.0.0.1:7340",
    "192.168.1.100",
    "[::1]:7340",
    CODE.slice(1),
    `${CODE}0`,
    "https://a.example/join/%E0",
    `file:///join/${CODE}`,
    `https://a.example/${CODE}`,
  ])("%j is no invite", (text) => expect(parseInvite(text)).toBeUndefined());
});

test("a coordinator's URL keeps its path, and anything else is refused", () => {
  expect(parseCoordinatorUrl("wss://a.example/play").href).toBe("https://a.example/play/");
  for (const url of ["https://ada:hunter2@a.example", "https://a.example/?key=hunter2"]) {
    expect(() => parseCoordinatorUrl(url)).toThrow(/^(?!.*hunter2).*password or a query/);
  }
  for (const bad of [
    "localhost:7350",
    "",
    7350,
    null,
    "ftp://a.example",
    "http://u:p@a.example",
    "http://a.example/?x",
  ]) {
    expect(() => parseCoordinatorUrl(bad)).toThrow(expect.objectContaining({ code: "invalid-option" }));
  }
});

describe("STUN", () => {
  test.each([
    ["192.0.2.1", "192.0.2.1:32853"],
    ["2001:db8:0:0:1::5", "[2001:db8::1:0:0:5]:32853"],
    ["::1", "[::1]:32853"],
  ])("tells %s its address in no more bytes than it asked with", (host, address) => {
    const request = encodeBindingRequest(ID);
    const answer = answerBindingRequest(request, host, 32853)!;
    expect(decodeBindingResponse(answer)).toEqual({ transactionId: ID, address });
    expect(answer.length).toBeLessThanOrEqual(request.length);
  });

  test("answers neither an answer nor a cut request", () => {
    const request = encodeBindingRequest(ID);
    const answer = answerBindingRequest(request, "192.0.2.1", 1)!;
    expect(answerBindingRequest(answer, "192.0.2.1", 1)).toBeUndefined();
    for (let length = 0; length < request.length; length++) {
      expect(answerBindingRequest(request.subarray(0, length), "192.0.2.1", 1)).toBeUndefined();
      expect(decodeBindingResponse(answer.subarray(0, length % answer.length))).toBeUndefined();
    }
  });

  test("refuses a request to answer from another address with error 420", () => {
    const changeRequest = Uint8Array.of(0, 1, 0, 8, 0x21, 0x12, 0xa4, 0x42, ...ID, 0, 3, 0, 4, 0, 0, 0, 6);
    const answer = answerBindingRequest(changeRequest, "192.0.2.1", 1)!;
    expect([...answer.subarray(0, 2), ...answer.subarray(20)]).toEqual([
      1, 0x11, 0, 9, 0, 4, 0, 0, 4, 20, 0, 10, 0, 2, 0, 3, 0, 0,
    ]);
  });
});

test("the datagrams that share a socket differ in their first byte", () => {
  const codes = [...Object.values(Code), ...Object.values(RelayCode), PROBE_CODE];
  expect(new Set(codes).size).toBe(codes.length);
  for (const code of codes) {
    expect(code).toBeLessThan(0xf0);
    expect(isStun(Uint8Array.of(code, ...encodeBindingRequest(ID).subarray(1)))).toBe(false);
  }
});

test("the largest claim fits in a message", () => {
  const wide = (length: number) => "語".repeat(length);
  const players = Array(4000).fill(wide(32));
  const listing = { ...LISTING, title: wide(100), description: wide(1000), tags: players.slice(0, 16), players };
  const seats = Array(4000).fill("f".repeat(32));
  const claim = { kind: "claim", secret: new Uint8Array(32), isOwner: true, matchId: "m", seats, listing } as const;
  expect(fromMachine.encode(claim).length).toBeLessThan(MAX_COORDINATOR_MESSAGE_BYTES);
});

test("no decoder throws on junk", () => {
  const first = fc.oneof(fc.integer({ min: 0, max: 10 }), fc.constantFrom(...Object.values(RelayCode)));
  const decoders = [
    fromMachine.decode,
    fromCoordinator.decode,
    decodeRelayControl,
    decodeTicket,
    decodeBindingResponse,
  ];
  const survives = fc.property(first, fc.uint8Array({ maxLength: 60, size: "max" }), (code, rest) => {
    for (const decode of decoders) expect(() => decode(Uint8Array.of(code, ...rest))).not.toThrow();
  });
  fc.assert(survives, { seed: 1, numRuns: 300 });
});
