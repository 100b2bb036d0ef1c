import { host, join } from "lockstride";
import { describe, expect, test } from "vitest";
import { Stream } from "../../src/link/link.ts";
import { hostMatch } from "../../src/match/host.ts";
import { settingsOf } from "../../src/match/playing.ts";
import { decodeMessage } from "../../src/wire/messages.ts";
import { createPuppet, say } from "../rules/inside.ts";
import { probe } from "../support/probe.ts";
import { diary, dropsOf, longestGap, range, Table } from "./harness.ts";

const TICKET = "ticket-hunter2";
const never = () => new Promise(() => {});
const refusalOf = (joining) => joining.then(() => expect.unreachable("it got in")).catch((error) => error);
const names = (match) => match.players.map(({ name }) => name);

/** A door that notes who asked, and by default takes TICKET alone. */
function door(decide = ({ ticket }) => ticket === TICKET || "Buy the game first.") {
  const asked = [];
  const admit = (applicant) => {
    asked.push(applicant);
    return decide(applicant);
  };
  return { asked, admit };
}

async function withDoor(decide?, options = {}) {
  const table = new Table();
  const { asked, admit } = door(decide);
  return { table, asked, admit, a: await table.host({ admit, ...options }) };
}

/** Answers after this much virtual time. */
const later = (table, ms, verdict) => new Promise((resolve) => table.machine("a").setTimer(ms, () => resolve(verdict)));

describe("admit", () => {
  test("is asked once about each player and spectator, and its reason is the joiner's error", async () => {
    const { table, asked, a } = await withDoor();
    const b = await table.join("b", { ticket: TICKET });
    await table.join("c", { ticket: TICKET, spectate: true });
    for (const options of [{}, { ticket: "forged", spectate: true }]) {
      expect(await refusalOf(table.join("d", options))).toMatchObject({
        code: "not-allowed",
        message: "Buy the game first.",
      });
    }
    expect(asked).toEqual([
      { name: "b", id: null, ticket: TICKET, spectator: false },
      { name: "c", id: null, ticket: TICKET, spectator: true },
      { name: "d", id: null, ticket: undefined, spectator: false },
      { name: "d", id: null, ticket: "forged", spectator: true },
    ]);
    await table.expectInSync();
    expect([names(a), a.spectators.length, dropsOf(a), dropsOf(b)]).toEqual([["a", "b"], 1, {}, {}]);
  });

  test("lets in for nothing but true, and a reason is cleaned and cut", async () => {
    const verdicts = [false, undefined, 1, "", {}, "true", `\u001bno\n${"o".repeat(5000)}`];
    const { table, asked } = await withDoor(() => verdicts[asked.length - 1]);
    const messages = [];
    for (const _ of verdicts) messages.push((await refusalOf(table.join("b"))).message);
    const general = "The game did not let you into this match.";
    expect(messages).toEqual([...range(5).map(() => general), "true", `no ${"o".repeat(296)}`]);
  });

  test("is not asked about one whom the password or a full match keeps out, and those count again after it", async () => {
    const { table, asked, a } = await withDoor(() => later(table, 1000, true), { password: "oak", maxPlayers: 2 });
    expect((await refusalOf(table.join("b"))).code).toBe("wrong-password");
    const both = ["b", "c"].map((name) => table.joining(name, { password: "oak" }));
    const outcomes = await table.network.run(Promise.allSettled(both));
    expect(outcomes.map((it) => it.reason?.code ?? "in").sort()).toEqual(["full", "in"]);
    expect((await refusalOf(table.join("d", { password: "oak" }))).code).toBe("full");
    expect([asked.length, a.players.length]).toEqual([2, 2]);
  });

  test("may take 9 s, and is refused for at 10 s, while others play and join", async () => {
    const waits = { slow: 9000, late: 10_500 };
    const { table, asked, a } = await withDoor(({ name }) => (name in waits ? later(table, waits[name], true) : true));
    const b = await table.join("b");
    const [slow, late] = [table.joining("slow"), refusalOf(table.joining("late"))];
    const since = table.network.now;
    await table.join("c");
    expect(table.network.now - since).toBeLessThan(1500);
    await table.network.run(slow);
    expect(await table.network.run(late)).toMatchObject({
      code: "timed-out",
      message: expect.stringContaining("too long"),
    });
    await table.advance(1000);
    expect([names(a), asked.length]).toEqual([["a", "b", "c", "slow"], 4]);
    expect(longestGap(b, since)).toBeLessThan(150);
  });

  test("that throws refuses that player, and no error, warning or file holds a ticket", async () => {
    const faults = {
      throws: (ticket) => JSON.parse(ticket),
      rejects: (ticket) => Promise.reject(Object.assign(new Error(`bad ${ticket}`), { ticket })),
      odd: (ticket) => Promise.reject(ticket),
      quotes: (ticket) => `${ticket} has been used.`,
    };
    const { table, a } = await withDoor(({ name, ticket }) => faults[name]?.(ticket) ?? true);
    const errors = [];
    for (const name of Object.keys(faults)) errors.push(await refusalOf(table.join(name, { ticket: TICKET })));
    expect(errors.map(({ code }) => code)).toEqual(range(4).map(() => "not-allowed"));
    expect(errors[3].message).toBe("… has been used.");
    expect(table.warnings()).toEqual([expect.stringContaining("admit threw")]);
    expect(table.warnings()[0]).toContain("admit.test.ts");

    const b = await table.join("b", { ticket: TICKET });
    await table.expectInSync();
    const unfit = await refusalOf(table.join("c", { ticket: TICKET.repeat(600) }));
    expect(unfit.code).toBe("invalid-option");
    const told = [...errors, unfit].map((error) => [error.message, error]);
    const files = await table.network.run(Promise.all([a.save(), a.replay()]));
    const texts = files.map((bytes) => Buffer.from(bytes).toString("latin1"));
    expect(JSON.stringify([told, table.warnings(), texts, settingsOf(a), settingsOf(b)])).not.toContain("hunter2");
  });

  test("has 16 calls pending for one address, whose others wait their turn for 5 s", async () => {
    const pending = [];
    const { table, asked } = await withDoor(
      ({ name }) => name === "b" || new Promise((resolve) => pending.push(resolve)),
    );
    const crowd = range(19).map(() => refusalOf(table.joining("crowd")));
    await table.advance(3000);
    expect(asked).toHaveLength(16);
    await table.join("b");
    pending[0]("No.");
    const messages = (await table.network.run(Promise.all(crowd))).map(({ message }) => message);
    const count = (words) => messages.filter((message) => message.includes(words)).length;
    expect([asked.length, count("No."), count("Too many"), count("too long")]).toEqual([18, 1, 2, 16]);
  });

  test("has 64 calls pending in all, which leaving does not free and the time limit does", async () => {
    const { table, asked } = await withDoor(({ name }) => name === "b" || never());
    for (const index of range(70)) table.joining(`crowd${index % 5}`).catch(() => {});
    await table.advance(3000);
    for (const index of range(5)) table.machine(`crowd${index}`).crash();
    expect((await refusalOf(table.join("b"))).message).toContain("Too many");
    expect(asked).toHaveLength(64);
    expect((await table.join("b")).seat).toBe(1);
  });

  test("is not asked again when the link breaks while it decides", async () => {
    const { table, asked } = await withDoor(() => later(table, 2000, true));
    const joining = table.joining("b");
    await table.until(() => asked.length === 1);
    table.machine("b").disconnect();
    await table.advance(3000);
    table.machine("b").reconnect();
    expect([(await table.network.run(joining)).seat, asked.length]).toEqual([1, 1]);
  });

  test("is not asked about a held seat, and is about one that was left, or that a save holds", async () => {
    const { table, asked, admit, a } = await withDoor();
    const first = await table.join("b", { identity: "b", ticket: TICKET });
    table.machine("b").disconnect();
    await table.until(() => first.status === "reconnecting");
    table.machine("b").reconnect();
    await table.until(() => first.status === "running");
    table.machine("b").crash();
    const second = await table.join("b", { identity: "b" });
    expect([second.seat, asked.length]).toEqual([1, 1]);

    const save = await table.network.run(a.save());
    await table.network.run(second.leave());
    await table.advance(200);
    const loaded = await table.host({ admit, save }, "z");
    for (const match of [a, loaded]) {
      expect((await refusalOf(table.join("b", { identity: "b" }, match))).code).toBe("not-allowed");
    }
  });

  test("is asked again about a spectator who comes to play", async () => {
    const { table } = await withDoor(({ spectator }) => spectator || "Watch only.");
    await table.join("b", { identity: "b", spectate: true });
    table.machine("b").crash();
    expect((await refusalOf(table.join("b", { identity: "b" }))).message).toBe("Watch only.");
  });

  test("cannot be passed by a claim to be returning, and an answer holds for one hello alone", async () => {
    const { table, asked, a } = await withDoor(({ name }) => later(table, 500, name === "b" || "No."));
    const b = await table.join("b");
    const { hello } = probe(a).member(probe(b).fingerprint);
    const returning = { matchId: probe(a).config().matchId, promised: probe(a).epoch(), takeovers: [] };
    const puppet = await table.network.run(createPuppet(table.machine("x"), "x"));
    async function knock(...messages) {
      const link = puppet.dial(`a:${a.port}`);
      await table.until(() => link.isOpen);
      for (const message of messages) say(link, message);
      await table.advance(300);
      return link;
    }
    const ticket = { kind: "ticket", ticket: TICKET };
    (await knock(ticket, { ...hello, returning }, ticket, ticket, { ...hello, name: "x" })).close();
    await table.advance(1000);
    await knock({ ...hello, returning, name: "y" }, ticket);
    await table.advance(1000);
    expect(asked.map(({ name }) => name)).toEqual(["b", "b", "y"]);
    expect([...new Set(puppet.heard.map(({ kind }) => kind))]).toEqual(["atDoor", "refusal"]);
  });

  test("must be a function, and only join takes a ticket", async () => {
    const platform = new Table().machine("a");
    await expect(host(diary, { platform, admit: true })).rejects.toThrow(/admit of host must be a function/);
    await expect(host(diary, { platform, ticket: "t" })).rejects.toThrow(/no option "ticket"/);
    await expect(join(diary, "a:1", { platform, ticket: 7 })).rejects.toThrow(/ticket of join must be a string/);
  });
});

describe("a ticket", () => {
  test("is sent to a master whose admit is to judge it, and to nobody else", async () => {
    const { table, asked, a } = await withDoor(() => true);
    const b = await table.join("b", { ticket: TICKET });
    const open = await table.host({}, "z");
    const heard = [];
    for (const match of [a, b, open]) {
      const receiver = probe(match).receiver();
      const { message } = receiver;
      receiver.message = (link, stream, bytes) => {
        const decoded = stream === Stream.messages && decodeMessage(bytes);
        if (JSON.stringify(decoded).includes(TICKET)) heard.push(match.machineName);
        message(link, stream, bytes);
      };
    }
    expect((await refusalOf(table.join("c", { ticket: TICKET }, b))).message).toContain("not its host");
    await table.join("d", { ticket: TICKET }, open);
    await table.join("e", { ticket: TICKET });
    await table.advance(1000);
    expect(heard).toEqual(["a"]);

    const longest = "€".repeat(8192);
    await table.join("f", { ticket: longest });
    expect(asked.at(-1).ticket).toBe(longest);
  });
});

describe("after a takeover", () => {
  async function takenOver(admit) {
    const { table } = await withDoor();
    const rest = [];
    for (const name of ["b", "c", "d"])
      rest.push(await table.join(name, { ticket: TICKET, admit, spectate: name === "d" }));
    await table.advance(1500);
    table.machine("a").crash();
    await table.until(() => rest.every(({ master, status }) => master === 1 && status === "running"));
    return { table, b: rest[0] };
  }

  test("the successor's admit judges newcomers, and nobody who was in", async () => {
    const { asked, admit } = door();
    const { table, b } = await takenOver(admit);
    expect((await refusalOf(table.join("e", {}, b))).message).toBe("Buy the game first.");
    await table.join("f", { ticket: TICKET }, b);
    expect(asked.map(({ name }) => name)).toEqual(["e", "f"]);
  });

  test("a successor without admit keeps those who were in, and refuses newcomers", async () => {
    const { table, b } = await takenOver(undefined);
    for (const spectate of [false, true]) {
      expect(await refusalOf(table.join("e", { ticket: TICKET, spectate }, b))).toMatchObject({
        code: "not-allowed",
        message: expect.stringContaining("cannot let anyone new in"),
      });
    }
  });

  test("a match that is hosted again after a reload keeps its door, and takes its players back unasked", async () => {
    const { table, a } = await withDoor(undefined, { identity: "a" });
    const b = await table.join("b", { ticket: TICKET });
    const options = { identity: "a", save: await table.network.run(a.save()), lobby: false };
    const keptSettings = settingsOf(a);
    table.machine("b").disconnect();
    table.machine("a").crash();
    const again = await table.network.run(hostMatch(diary, options, table.machine("a"), { keptSettings }));
    await table.network.run(again.open({ visibility: "lan" }));
    await table.until(() => b.status === "reconnecting");
    table.machine("b").reconnect();
    await table.until(() => b.status === "running" && again.absent.length === 0);
    expect((await refusalOf(table.join("c", { ticket: TICKET }))).message).toContain("cannot let anyone new in");
  });
});
