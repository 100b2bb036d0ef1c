// A crowd with few names, keys and accounts between them comes and goes at random, under an admin's random commands.

import { sha256 } from "@noble/hashes/sha2.js";
import { host, join, LockstrideError, openReplay } from "lockstride";
import { createNetwork } from "lockstride/testing";
import { expect } from "vitest";
import { nameKey } from "../../src/base/text.ts";
import { decodeSave } from "../../src/files/save-file.ts";
import { joinKeyOf, verificationKeyOf } from "../../src/wire/verification.ts";
import { diary } from "../match/harness.ts";
import { beforeEachRole } from "../support/probe-patches.ts";

const ACCOUNTS = ["Ada", "Bo", "Cy"];
const NAMES = ["Ada", "ADA", "ada (2)", "bo", "Cy", "B0", "Di", "di"];
const KEYS = ["one", "two", "three", "four", undefined, undefined];
const SECRET = new Uint8Array(32);
const idOf = (username) => `00000000-0000-8000-8000-00000000000${ACCOUNTS.indexOf(username)}`;
const STEPS = 60;
const MOST_MACHINES = 6;

export class Crowd {
  readonly story: string[] = [];
  private readonly network;
  private readonly dedicated;
  private readonly people = [];
  /** Each "KEY NAME" for which the stand-in coordinator has vouched. */
  private readonly proven = new Set<string>();
  /** The keys and accounts that were ever promoted, or led. */
  private readonly entitled = new Set<string>();
  private draws = 0;
  private arriving;

  constructor(private readonly seed: number) {
    this.network = createNetwork({ seed, latency: this.pick([5, 40]), jitter: 10, loss: this.pick([0, 0.05, 0.15]) });
    this.dedicated = this.pick([true, false]);
  }

  async run() {
    const patch = beforeEachRole((machine) => this.equip(machine));
    try {
      await this.found();
      for (let step = 0; step < STEPS && this.living.length > 0; step++) {
        await this.act();
        await this.network.advance(this.pick([1, 1, 20, 60, 150, 400, 1200]));
        for (const { machine } of this.leaders) this.checkSeats(machine);
      }
      await this.settle();
    } finally {
      patch.stop();
    }
  }

  private pick(choices) {
    return choices[sha256(new TextEncoder().encode(`${this.seed} ${this.draws++}`))[0] % choices.length];
  }

  private get living() {
    return this.people.filter(({ machine, isDead }) => machine && !machine.closedBy() && !isDead);
  }

  private get leaders() {
    return this.living.filter(({ machine, match }) => match && machine.role() === "master");
  }

  /** Stands in for the coordinator, and notes who leads. */
  private equip(machine) {
    const person = this.arriving;
    if (person && !this.people.some((other) => other.machine === machine)) {
      const { fingerprint } = machine;
      const username = person.account;
      person.machine = machine;
      const claim = { account: username && idOf(username), username, time: 0 };
      const verificationKey = () => ({
        key: verificationKeyOf(SECRET, fingerprint),
        now: () => 0,
        account: claim.account,
      });
      if (username) this.proven.add(`${fingerprint} ${nameKey(username)}`);
      const keyFor = (master) => joinKeyOf(verificationKeyOf(SECRET, master), claim, fingerprint);
      machine.useAccountKeys(verificationKey, username && (async (master) => ({ ...claim, key: keyFor(master) })));
    }
    if (machine.role() === "master") this.entitle(machine.fingerprint, machine.ownSeat());
  }

  private entitle(key, seat) {
    this.entitled.add(key);
    if (seat?.verified) this.entitled.add(nameKey(seat.name));
  }

  private newcomer() {
    const account = this.pick([true, false]) ? this.pick(ACCOUNTS) : undefined;
    const options = { name: account ?? this.pick(NAMES), identity: this.pick(KEYS) };
    const person = { at: `m${this.people.length}`, account, options };
    this.people.push(person);
    this.arriving = person;
    return person;
  }

  private watch(person, match) {
    Object.assign(person, { match, checksums: new Map() });
    match.on("tick", (tick) => person.checksums.set(tick, match.checksum));
    match.on("desync", () => Object.assign(person, { hasDesynced: true }));
  }

  private async found() {
    const { dedicated, network } = this;
    const person = this.newcomer();
    const rules = { dedicated, seed: 1, seatHoldMs: this.pick([2500, 6000]), pacing: this.pick(["flow", "strict"]) };
    const match = await network.run(host(diary, { ...person.options, ...rules, platform: network.machine(person.at) }));
    this.story.push(`hosts ${JSON.stringify([person.account, person.options, rules])}`);
    this.watch(person, match);
    if (person.account) person.machine.verifyOwnSeat(person.account);
    const pausing = { pausesWhenEmpty: this.pick([true, false]), pausesForJoins: this.pick([true, false, false]) };
    person.machine.amendHouseRules(pausing);
  }

  private async act() {
    const leader = this.leaders.at(-1);
    const action = this.pick([
      "join",
      "join",
      "join",
      "join",
      "leave",
      "crash",
      "play",
      "rule",
      "rule",
      "world",
      "world",
      "world",
    ]);
    const person = this.pick(this.living);
    const isServer = this.dedicated && person.at === "m0";
    const tell = (text) => this.story.push(`${this.network.now} ${text}`);
    if (action === "join" && leader && this.living.length < MOST_MACHINES) {
      const comer = this.newcomer();
      const options = { ...comer.options, spectate: this.pick([true, false, false, false, false]) };
      tell(`${comer.at} joins ${JSON.stringify([comer.account, options])}`);
      join(diary, `${leader.at}:${leader.match.port}`, { ...options, platform: this.network.machine(comer.at) }).then(
        (match) => this.watch(comer, match),
        expectRefusal,
      );
      await this.network.advance(1);
    } else if ((action === "leave" || action === "crash") && !isServer && this.living.length > 2) {
      tell(`${person.at} ${action}`);
      if (action === "leave") return void person.match?.leave();
      person.isDead = true;
      this.network.machine(person.at).crash();
    } else if (action === "play" && person.match?.status === "running" && person.match.seat !== null) {
      person.match.send("note", { n: 1 });
    } else if (action === "rule" && leader) {
      // The lower seeds keep the stories for which they were picked.
      const handOvers = Array(this.seed < 1000 ? 0 : 7).fill("handover");
      const verb = this.pick(["kick", "ban", "unban", "unban", "promote", "promote", "demote", ...handOvers]);
      const attendees = leader.machine.attendees();
      const name = this.pick([...NAMES, ...attendees.map((it) => it.name), ...attendees.map((it) => it.name)]);
      const present = attendees.find((it) => nameKey(it.name) === nameKey(name));
      if (verb === "promote") this.entitled.add(present && !present.verified ? present.key : nameKey(name));
      const seat = verb === "handover" ? `#${this.pick(leader.machine.seats())?.seat} ` : "";
      tell(`${leader.at} /${verb} ${seat}${name}`);
      leader.match.console(`/${verb} ${seat}"${name}"`).catch(expectRefusal);
    } else if (action === "world" && leader) {
      const { match } = leader;
      const lines = ["/save 1", "/save 1", "/save 2", "/load 1", "/load 1", "/load 2", "/pause", "/resume", "rematch"];
      const line = match.status === "lobby" ? this.pick(["start", "start", "/load 1"]) : this.pick(lines);
      tell(`${leader.at} ${line}`);
      const give = async () => (line.startsWith("/") ? match.console(line) : match[line]());
      if (line === "start") {
        for (const { match } of this.living) if (match?.status === "lobby" && match.seat !== null) match.ready(true);
        await this.network.advance(400);
      }
      give().catch(expectRefusal);
    }
  }

  private checkSeats(machine) {
    const all = machine.seats();
    const held = all.filter((seat) => seat.held);
    const outline = JSON.stringify(all.map(({ profile, incarnation, lastSequence, ready, computer, ...seat }) => seat));
    const check = (isTrue, fault) => isTrue || expect.fail(`${fault}: ${outline}`);
    const areDistinct = (seats) => new Set(seats.map(({ name }) => nameKey(name))).size === seats.length;
    this.entitle(machine.fingerprint, machine.ownSeat());
    check(areDistinct(held), "Two held seats share a name");
    check(areDistinct(all.filter(({ reserved }) => reserved)), "An account has two seats");
    for (const { name, fingerprint, verified, reserved, admin, incarnation } of held) {
      const isProven = this.proven.has(`${fingerprint} ${nameKey(name)}`);
      const isAccountsName = all.some((seat) => seat.reserved && nameKey(seat.name) === nameKey(name));
      if (verified || (reserved && incarnation !== 0)) check(isProven, `A guest has the seat of ${name}`);
      if (isAccountsName && incarnation !== 0) check(isProven, `A guest has the name ${name}`);
      check(!(name === "B0" && machine.seatOfAccount(idOf("Bo"), "Bo")), "A guest passes for Bo");
      const isEntitled = this.entitled.has(fingerprint) || (isProven && this.entitled.has(nameKey(name)));
      // In a player's match, rights that came with a key go on to the account that signed in with it.
      const isInherited = isProven && [...this.entitled].some((key) => this.proven.has(`${key} ${nameKey(name)}`));
      if (admin) check(isEntitled || (!this.dedicated && isInherited), `${name} has rights that nobody gave`);
    }
    for (const { key, member } of machine.attendees()) {
      check(!member?.hasArrived || member.isSpectator || machine.seatHeldBy(key), "A player has lost their seat");
    }
    expect(machine.seatsAfterSnapshot()).toEqual(all);
  }

  private async settle() {
    const { network } = this;
    network.set({ loss: 0 });
    // Long enough for the seats of crashed machines to be given up.
    await network.advance(8000);
    for (const { match } of this.leaders) match.console("/resume").catch(expectRefusal);
    await network.advance(1500);
    for (const leader of this.leaders) {
      const { machine, match } = leader;
      this.checkSeats(machine);
      const others = machine.attendees().filter(({ key }) => key !== machine.fingerprint);
      expect(
        others.filter(({ isBanned }) => isBanned).map(({ name }) => name),
        "banned",
      ).toEqual([]);
      expect(
        machine
          .members()
          .filter(({ stage }) => stage !== "active")
          .map(({ stage }) => stage),
      ).toEqual([]);
      for (const seat of this.dedicated ? machine.seats().filter(({ held, computer }) => held && !computer) : []) {
        if (seat.incarnation !== 0)
          expect(seat.admin, `rights of ${seat.name}`).toBe(machine.isListedAdmin(seat.fingerprint));
      }
      for (const follower of this.living.filter(
        (it) => it.match && it.machine.epoch().master === machine.fingerprint,
      )) {
        expect(follower.machine.identities()).toEqual(machine.identities());
        if (match.status !== "running") continue;
        const tick = match.tick - 12;
        expect(follower.checksums.get(tick), `checksum of ${follower.at}`).toBe(leader.checksums.get(tick));
      }
      if (match.status === "lobby") continue;
      decodeSave(await network.run(match.save()), machine.rules);
      const replay = await network.run(openReplay(diary, await network.run(match.replay())));
      await replay.seek(replay.length);
    }
    expect(
      this.people.filter(({ hasDesynced }) => hasDesynced).map(({ at }) => at),
      "out of sync",
    ).toEqual([]);
    const warnings = this.people.flatMap(({ at }) => network.machine(at).warnings);
    const causes = this.people.map(({ machine }) => `${machine?.closedBy()?.code} ${machine?.closedBy()?.message}`);
    expect([...warnings, ...causes].filter((text) => /internal|unreadable|malformed|contradict/i.test(text))).toEqual(
      [],
    );
  }
}

function expectRefusal(error) {
  if (!(error instanceof LockstrideError)) throw error;
}
