import { once } from "node:events";
import { connect } from "node:net";
import fc from "fast-check";
import { Rcon } from "rcon-client";
import srcds from "rcon-srcds";
import { expect, onTestFinished, test } from "vitest";
import { MalformedError } from "../../src/base/errors.ts";
import { RconClient } from "../../src/server/rcon/client.ts";
import { openRcon, type RconLimits } from "../../src/server/rcon/listener.ts";
import { encodePacket, type Packet, readPackets } from "../../src/server/rcon/packets.ts";
import { continuedText, Pager } from "../../src/server/rcon/pages.ts";
import { recordingLog, until } from "./rig.ts";

const Srcds = (srcds as unknown as { default?: typeof srcds }).default ?? srcds;
const host = "127.0.0.1";
const password = "swordfish";
const LONG = Array.from({ length: 900 }, (_, index) => `Jürgen 🚂 ${index}`).join("\n");
const HUGE = LONG.repeat(100);

const signIn = (id: number, body = password) => encodePacket({ id, type: 3, body });
const command = (id: number, body: string) => encodePacket({ id, type: 2, body });

async function listening(limits: Partial<RconLimits> = {}) {
  const log = recordingLog();
  const run: string[] = [];
  async function console(line: string) {
    run.push(line);
    if (line === "/slow") await new Promise((resolve) => setTimeout(resolve, 30));
    if (line === "/throw") throw new Error("It broke.");
    if (line === "/huge") return HUGE;
    return line === "/long" ? LONG : line.startsWith("/") ? `ran ${line}` : "";
  }
  const { port, close } = await openRcon({ bind: host, port: 0, password, console, log, limits });
  onTestFinished(close);

  async function dial() {
    const socket = connect({ host, port, noDelay: true });
    onTestFinished(() => void socket.destroy());
    await once(socket, "connect");
    const packets = readPackets(socket);
    async function read(count = Number.POSITIVE_INFINITY) {
      const all: Packet[] = [];
      while (all.length < count) {
        const { value } = await packets.next().catch(() => ({ value: undefined }));
        if (!value) break;
        all.push(value);
      }
      return all;
    }
    return { socket: socket.on("error", () => {}), read };
  }
  async function tryPassword(text: string) {
    const { socket, read } = await dial();
    socket.end(signIn(1, text));
    return (await read())[0]?.id === 1;
  }
  return { port, log, run, dial, tryPassword, close };
}

test("rcon-client signs in, pipelines, gets a long reply whole and is refused a wrong password", async () => {
  const { port } = await listening();
  await expect(Rcon.connect({ host, port, password: "guess" })).rejects.toThrow("Authentication failed");
  const client = await Rcon.connect({ host, port, password, maxPending: 8, timeout: 30_000 });
  const replies = await Promise.all(["/slow", "/é", "hello", "", "/throw"].map((line) => client.send(line)));
  expect(replies).toEqual(["ran /slow", "ran /é", "", "", "It broke."]);
  expect(await client.send("/long")).toBe(LONG);
  expect(await client.send("/huge")).toMatch(/^Jürgen 🚂 0\n.*\/more/s);
  expect(await client.send("/next")).toBe("ran /next");
  expect(await client.send("/more")).toBe("There is no more.");
  await client.end();
});

test("rcon-srcds signs in, gets every page and is refused a wrong password", async () => {
  const { port } = await listening();
  await expect(new Srcds({ host, port }).authenticate("guess")).rejects.toThrow("Unable to authenticate");
  const client = new Srcds({ host, port, encoding: "utf8" });
  await client.authenticate(password);
  expect([await client.execute("/players"), await client.execute("hello")]).toEqual(["ran /players", ""]);
  let text = "";
  let page = String(await client.execute("/long"));
  for (; continuedText(page); page = String(await client.execute("/more"))) text += continuedText(page);
  expect(text + page).toBe(LONG);
  await client.disconnect();
});

test("our client joins the pages, and names what went wrong", async () => {
  const { port, close } = await listening();
  await expect(RconClient.signIn(host, port, "guess")).rejects.toMatchObject({ code: "wrong-password" });
  const client = await RconClient.signIn(host, port, password);
  expect(await client.run("/throw")).toEqual({ reply: "It broke.", hasFailed: true });
  expect(await client.run("/huge")).toEqual({ reply: HUGE, hasFailed: false });
  expect(await client.run("x".repeat(4086))).toEqual({ reply: "", hasFailed: false });
  await expect(client.run("x".repeat(4087))).rejects.toMatchObject({ code: "too-large" });
  await close();
  await expect(client.run("/time")).rejects.toMatchObject({ code: "unreachable" });
  await expect(RconClient.signIn(host, port, password)).rejects.toThrow(/ECONNREFUSED.*--rcon-port/);
});

test("joined packets are answered in order, also after the sender has finished, with id 0 and a mirror", async () => {
  const { socket, read } = await (await listening()).dial();
  socket.end(
    Buffer.concat([signIn(0), command(0, "/slow"), encodePacket({ id: 7, type: 0, body: "" }), command(8, "/throw")]),
  );
  expect(await read()).toEqual([
    { id: 0, type: 2, body: "" },
    { id: 0, type: 0, body: "ran /slow" },
    { id: 7, type: 0, body: "" },
    { id: 7, type: 0, body: "\0\x01\0\0" },
    { id: 8, type: 0, body: "It broke." },
  ]);
});

test("packets may arrive a byte at a time", async () => {
  const { socket, read } = await (await listening()).dial();
  for (const byte of Buffer.concat([signIn(1), command(2, "/ü")])) {
    socket.write(Buffer.of(byte));
    await new Promise((resolve) => setTimeout(resolve, 1));
  }
  expect((await read(2))[1]).toEqual({ id: 2, type: 0, body: "ran /ü" });
});

test("nothing runs before the sign-in, or behind a wrong one", async () => {
  const { dial, run, log } = await listening();
  for (const first of [command(1, "/quit"), signIn(1, "guess"), signIn(1, ""), signIn(1, `${password}\0`)]) {
    const { socket, read } = await dial();
    socket.write(Buffer.concat([first, signIn(2), command(3, "/quit")]));
    expect(await read()).toEqual([{ id: -1, type: 2, body: "" }]);
  }
  expect(run).toEqual([]);
  expect(log.lines.join()).not.toMatch(/guess|swordfish/);
});

const sized = (size: number) => Buffer.from(Int32Array.of(size, 1, 2, 0).buffer);
test.each([
  ["a size of 9", sized(9)],
  ["a size of 4,097", sized(4097)],
  ["a negative size", sized(-1)],
  ["no zero bytes at the end", command(1, "/quit").fill(1, 17)],
  ["an unknown type", encodePacket({ id: 1, type: 9, body: "/quit" })],
  ["HTTP", Buffer.from("GET / HTTP/1.1\r\n\r\n")],
])("a packet with %s ends its own connection alone", async (_, bytes) => {
  const { dial, run, log, tryPassword } = await listening();
  const { socket, read } = await dial();
  socket.write(signIn(1));
  await read(1);
  socket.write(Buffer.concat([bytes, command(2, "/quit")]));
  expect([await read(), run]).toEqual([[], []]);
  await until(() => log.lines.length === 1);
  expect(await tryPassword(password)).toBe(true);
});

test("right passwords cost nothing, and too many wrong ones shut the address out for a while", async () => {
  const { tryPassword } = await listening({ wrongPasswords: [1e-6, 2] });
  const outcomes = [];
  for (const text of [password, password, password, "a", password, "b", password])
    outcomes.push(await tryPassword(text));
  expect(outcomes).toEqual([true, true, true, false, true, false, false]);

  const forgiving = await listening({ wrongPasswords: [20, 1] });
  await forgiving.tryPassword("a");
  await until(() => forgiving.tryPassword(password));
});

test("one who does not sign in is dropped, and one who did may idle", async () => {
  const { dial } = await listening({ signInMs: 300 });
  const member = await dial();
  member.socket.write(signIn(1));
  const stranger = await dial();
  stranger.socket.write(signIn(1).subarray(0, 6));
  expect(await stranger.read()).toEqual([]);
  member.socket.write(command(2, "/a"));
  expect((await member.read(2))[1]?.body).toBe("ran /a");
});

test("connections are limited, and their places come back", async () => {
  const { dial, tryPassword, log } = await listening({ sessions: 1, unauthenticatedPerAddress: 2 });
  const [first, second, third] = [await dial(), await dial(), await dial()];
  expect(await third.read()).toEqual([]);
  first.socket.write(signIn(1));
  await first.read(1);
  second.socket.write(signIn(1));
  expect(await second.read()).toEqual([]);
  expect(log.lines).toEqual([expect.stringMatching(/yet to sign in/), expect.stringMatching(/too many sessions/)]);
  first.socket.destroy();
  await until(() => tryPassword(password));
});

test("a client that reads no replies is not read either", async () => {
  const { dial, run } = await listening();
  const { socket } = await dial();
  const count = 20_000;
  socket.write(Buffer.concat([signIn(1), ...Array(count).fill(command(2, "/long"))]));
  let before = -1;
  while (before !== run.length || before === 0) {
    before = run.length;
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
  expect(run.length).toBeLessThan(count / 2);
});

test("any bytes, however cut, give the same packets or the same refusal", async () => {
  const packet = fc.record({ id: fc.integer(), type: fc.integer(), body: fc.string({ unit: "grapheme" }) });
  async function outcome(chunks: Buffer[]) {
    const seen: (Packet | string)[] = [];
    try {
      for await (const one of readPackets(chunks)) seen.push(one);
    } catch (error) {
      if (!(error instanceof MalformedError)) throw error;
      seen.push(error.message);
    }
    return seen;
  }
  const property = fc.asyncProperty(fc.array(packet), fc.uint8Array(), fc.nat(), async (packets, junk, cut) => {
    const bytes = Buffer.concat([...packets.map(encodePacket), junk]);
    const whole = await outcome([bytes]);
    expect(whole.slice(0, packets.length)).toEqual(packets);
    const at = cut % (bytes.length + 1);
    expect(await outcome([bytes.subarray(0, at), bytes.subarray(at)])).toEqual(whole);
  });
  await fc.assert(property, { seed: 1, numRuns: 100 });
});

test.each([0x999, 0xbadc0de])("pages for the client of id %i fit a small packet, and split no character", (id) => {
  for (const reply of ["", "a", "ab", "abc"].map((start) => start + "🚂".repeat(3000))) {
    const pager = new Pager(id);
    const pages = [pager.first(reply)];
    while (continuedText(pages.at(-1)!)) pages.push(pager.next());
    expect(pages.map((page) => continuedText(page) ?? page).join("")).toBe(reply);
    expect(Math.max(...pages.map((page) => Buffer.byteLength(page) + 10))).toBeLessThanOrEqual(3700);
  }
});
