import { describe, expect, it } from "vitest";
import { MalformedError } from "../../src/base/errors.ts";
import { ClassRegistry, type ClassSpecs } from "../../src/state/classes.ts";
import { decodeState, encodeState } from "../../src/state/snapshot.ts";
import { classes, restore, sameGraph, Unit, Vault } from "./states.ts";

describe("registered classes", () => {
  it("come back without their constructor running", () => {
    const unit = new Unit("ore");
    const before = Unit.constructed;
    expect(restore(unit)).toStrictEqual(unit);
    expect(Unit.constructed).toBe(before);
  });

  it("come back without their setters or overridden methods running", () => {
    class Ledger extends Map<string, number> {
      writes = 0;
      override set(key: string, value: number): this {
        this.writes++;
        return super.set(key, value);
      }
    }
    Object.defineProperty(Ledger.prototype, "writes", { set: () => expect.unreachable() });
    const state = [new Ledger().set("a", 1), new Ledger().set("b", 2)];
    expect(sameGraph(restore(state, new ClassRegistry({ Ledger })), state)).toBe(true);
  });

  it.each<[string, unknown]>([
    ["classes.A must be a class", { A: () => 0 }],
    ["classes.A must be a class", { A: null }],
    ["classes.A must be a class", { A: { class: Unit, save: () => 0 } }],
    ["classes.B is the same class as classes.A", { A: Unit, B: Unit }],
    ["classes.Map is built in", { Map }],
    ["classes.A is a kind of Date", { A: class extends Date {} }],
    ["classes.A has #private members", { A: class extends Vault {} }],
  ])("are checked: %s", (message, specs) => {
    expect(() => new ClassRegistry(specs as ClassSpecs)).toThrow(
      expect.objectContaining({ code: "invalid-game", message: expect.stringContaining(message) }),
    );
  });

  it("must be known to the reader, as the same kind", () => {
    const bytes = encodeState(new Unit(1), classes);
    expect(() => decodeState(bytes, new ClassRegistry())).toThrow('the class "Unit" is not in');
    expect(() => decodeState(bytes, new ClassRegistry({ Unit: class extends Set {} }))).toThrow("another kind");
  });
});

describe("foreign classes", () => {
  it("stay shared, and keep their place in maps and sets", () => {
    const vault = new Vault(Uint8Array.of(1, 2));
    const state = { vault, list: [vault], set: new Set([1, vault, 2]), map: new Map().set(vault, vault).set(0, 1) };
    expect(sameGraph(restore(state), state)).toBe(true);
  });

  it("load after the foreign objects inside them, to any depth", () => {
    const innermost = new Vault(1);
    let vault = innermost;
    for (let i = 0; i < 15_000; i++) vault = new Vault(vault);
    expect(sameGraph(restore([innermost, vault]), [innermost, vault])).toBe(true);
  });

  it("are given complete collections", () => {
    class Crew {
      constructor(readonly members: unknown[]) {}
    }
    const registry = new ClassRegistry({
      Crew: {
        class: Crew,
        save: (crew: Crew) => new Set(crew.members),
        load: (set: Set<unknown>) => new Crew([...set]),
      },
    });
    const state = new Crew([1, new Crew([2]), 3]);
    expect(restore(state, registry)).toStrictEqual(state);
  });

  it("may sit in a cycle through the state, whichever is met first", () => {
    const owner: { joint?: Vault } = {};
    const body = new Vault(owner);
    owner.joint = new Vault(body);
    for (const state of [
      [owner, body],
      [body, owner],
      [owner.joint, owner],
    ]) {
      expect(sameGraph(restore(state), state)).toBe(true);
    }
  });

  class Link {
    constructor(public next?: Link) {}
  }
  const ring = new Link();
  ring.next = new Link(ring);

  it("may hold each other in public fields", () => {
    const registry = new ClassRegistry({
      Link: { class: Link, save: (link: Link) => link.next, load: (next: Link) => new Link(next) },
    });
    expect(sameGraph(restore(ring, registry), ring)).toBe(true);
  });

  it("are refused, not half restored, when a cycle cannot be closed", () => {
    const hidden = new WeakMap<object, unknown>();
    const load = (next: unknown): Link => {
      const link = new Link();
      hidden.set(link, next);
      return link;
    };
    const registry = new ClassRegistry({
      Link: { class: Link, save: (link: Link) => link.next ?? hidden.get(link), load },
    });
    expect(() => restore(ring, registry)).toThrow("must keep what is not loaded yet in a public field");
  });

  it("report a load that throws or returns something else", () => {
    for (const load of [() => JSON.parse(""), () => ({})]) {
      const registry = new ClassRegistry({ Link: { class: Link, save: () => 0, load } });
      expect(() => restore(new Link(), registry)).toThrow(MalformedError);
      expect(() => restore(new Link(), registry)).toThrow("classes.Link.load");
    }
  });
});
