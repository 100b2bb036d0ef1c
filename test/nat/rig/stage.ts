import type { ChildProcess } from "node:child_process";
import { type EventEmitter, once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, type TestContext, vi } from "vitest";
import { type Browser, openPage } from "./browsers.ts";
import { type Machine, Network, type Router } from "./network.ts";
import { BARE, FULL } from "./places.ts";
import type { Hosting, Joining, Player, Reply, Request } from "./player.ts";
import type { Kind } from "./routers.ts";

const COORDINATOR_PORT = 7350;
const POLL_MS = 25;
const PATIENCE_MS = 20_000;
const EXIT_PATIENCE_MS = 5000;

export type View = ReturnType<Player["view"]>;
export type Program = "Node" | "Node without WebRTC" | Browser;

/** A player on some machine, as the test commands it. */
export class Peer {
  private readonly waiting = new Map<number, (reply: Reply) => void>();
  private nextId = 0;

  constructor(
    readonly machine: Machine,
    private readonly coordinator: string,
    private readonly send: (request: Request) => void,
    replies: EventEmitter,
    private readonly child?: ChildProcess,
  ) {
    replies.on("message", (data) => {
      const reply: Reply = Buffer.isBuffer(data) ? JSON.parse(data.toString()) : data;
      this.waiting.get(reply.id)?.(reply);
    });
    replies.on("error", () => {});
    replies.on("close", () => {
      for (const [id, settle] of this.waiting)
        settle({ id, error: { message: "The player is gone.", code: undefined } });
    });
  }

  host = (options: Hosting = {}) =>
    this.call("host", { coordinator: this.coordinator, visibility: "invite", port: 0, ...options });
  join = (invite: string, options: Joining = {}) =>
    this.call("join", invite, { coordinator: this.coordinator, ...options });
  note = (text: string) => this.call("note", text);
  view = () => this.call("view");
  questions = () => this.call("questions");
  leave = () => this.call("leave");

  /** Lets go of a Node process, which has to end by itself and leave nothing running. */
  async expectCleanExit(): Promise<void> {
    const child = this.child!;
    child.disconnect();
    await vi.waitFor(() => expect([child.exitCode, this.machine.processIds()]).toEqual([0, []]), EXIT_PATIENCE_MS);
  }

  private call<Name extends keyof Player>(name: Name, ...args: Parameters<Player[Name]>) {
    return new Promise<Awaited<ReturnType<Player[Name]>>>((resolve, reject) => {
      const id = this.nextId++;
      this.waiting.set(id, ({ value, error }) => {
        this.waiting.delete(id);
        if (error) reject(Object.assign(new Error(error.message), error));
        else resolve(value as never);
      });
      this.send({ id, name, args });
    });
  }
}

/** An internet with a coordinator on it. */
export class Stage extends Network {
  readonly server = this.machine();
  url = "";
  private coordinator!: ChildProcess;

  /** `family` is how the coordinator is reached. It is the caller's to close. */
  static async open(family: "IPv4" | "IPv6" = "IPv4", flagsFor = (_: Stage): string[] => []): Promise<Stage> {
    const stage = new Stage(family === "IPv6");
    const { server } = stage;
    const host = family === "IPv6" ? `2001:db8::${server.number}` : server.host;
    stage.url = `http://${family === "IPv6" ? `[${host}]` : host}:${COORDINATOR_PORT}`;
    const command = [join(FULL, "node_modules/lockstride/dist/cli.js"), "coordinator", "--ephemeral"];
    const flags = ["--port", `${COORDINATOR_PORT}`, "--bind", host, "--login", "optional", ...flagsFor(stage)];
    stage.coordinator = server.spawn(process.execPath, [...command, ...flags], {
      cwd: FULL,
      stdio: ["ignore", "pipe", "inherit"],
    });
    for await (const line of createInterface(stage.coordinator.stdout!)) {
      if (!line.includes("listening")) continue;
      setImmediate(() => stage.coordinator.stdout!.resume());
      return stage;
    }
    throw new Error("The coordinator did not start.");
  }

  static async forTest(context: TestContext, family?: "IPv4" | "IPv6"): Promise<Stage> {
    const stage = await Stage.open(family);
    context.onTestFinished(() => stage.close());
    return stage;
  }

  /** On a machine of its own: behind this router, behind a new one of this kind, or on the open internet. */
  async player(behind: Router | Kind | undefined, program: Program = "Node"): Promise<Peer> {
    const machine = this.machine(typeof behind === "string" ? this.router(behind) : behind);
    await vi.waitUntil(() => machine.isPluggedIn(), PATIENCE_MS);
    if (program === "Chromium" || program === "Firefox") {
      const socket = await openPage(program, machine);
      return new Peer(machine, this.url, (request) => socket.send(JSON.stringify(request)), socket);
    }
    const path = join(program === "Node" ? FULL : BARE, "player.mjs");
    const env = { ...process.env, NODE_PATH: "" };
    const child = machine.spawn(process.execPath, [path], { env, stdio: ["ignore", "inherit", "inherit", "ipc"] });
    await once(child, "message");
    return new Peer(machine, this.url, (request) => child.send(request), child, child);
  }

  /** Shows that these players need no relay, whatever they say of their route. */
  async playWithoutCoordinator(peers: readonly Peer[]): Promise<void> {
    this.coordinator.kill("SIGSTOP");
    try {
      await play(peers);
    } finally {
      this.coordinator.kill("SIGCONT");
    }
  }
}

/** Waits until the condition holds on all these machines at once. */
export async function until(peers: readonly Peer[], holds: (view: View) => boolean): Promise<View[]> {
  for (const startedAt = performance.now(); ; await sleep(POLL_MS)) {
    const views = await Promise.all(peers.map((peer) => peer.view()));
    if (views.every(holds)) return views;
    if (performance.now() - startedAt > PATIENCE_MS) throw new Error(`Still false: ${holds}\n${JSON.stringify(views)}`);
  }
}

let noteCount = 0;

/** Everyone gives an order, and everyone has to run them all, once and in one order. */
export async function play(peers: readonly Peer[]): Promise<View[]> {
  const texts = peers.map(() => `note ${noteCount++}`);
  await Promise.all(peers.map((peer, index) => peer.note(texts[index]!)));
  const views = await until(peers, ({ notes }) => texts.every((text) => notes.includes(text)));
  for (const view of views) expect(view).toMatchObject({ notes: [...new Set(views[0]!.notes)], mishaps: [] });
  return views;
}

/** The first hosts, and the others join in turn. Returns the invite code. */
export async function meet(host: Peer, ...guests: Peer[]): Promise<string> {
  const invite = await host.host();
  for (const guest of guests) await guest.join(invite);
  await play([host, ...guests]);
  return invite;
}

export async function expectRoute(peer: Peer, route: View["route"]): Promise<void> {
  await vi.waitFor(async () => expect((await peer.view()).route).toBe(route), PATIENCE_MS);
}

export async function millisecondsOf(action: () => Promise<unknown>): Promise<number> {
  const startedAt = performance.now();
  await action();
  return Math.round(performance.now() - startedAt);
}
