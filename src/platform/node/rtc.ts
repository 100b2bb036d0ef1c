import { type ChildProcess, spawn } from "node:child_process";
import type { Rtc, RtcOptions } from "../../base/rtc.ts";
import { type Connection, type ConnectionEvents, MAX_BUFFERED_BYTES, openPipe } from "../rtc-pipe.ts";
import { findNativePackage } from "./native-package.ts";
import { type Order, type Report, RTC_PROGRAM } from "./rtc-program.ts";

const PACKAGE = "node-datachannel";
/** How long the process waits for another pipe after its last one. */
const IDLE_MS = 10_000;
const MAX_UNREAD_DATAGRAMS = 4096;

let packagePath: string | null | undefined;
let current: RtcProcess | undefined;

export const nodeRtc: Rtc = {
  isAvailable: () => findPackage() !== null,
  connect: (options, events) =>
    openPipe(options, events, (inner) => {
      const path = findPackage();
      if (path === null) throw new Error(`the optional package ${PACKAGE} is not installed`);
      current ??= new RtcProcess(path);
      return current.connect(options, inner);
    }),
};

function findPackage(): string | null {
  if (packagePath === undefined) packagePath = findNativePackage(PACKAGE) ?? null;
  return packagePath;
}

/**
 * All pipes share one child process. The native code can neither be unloaded nor be kept from holding its process
 * open, and it parses what strangers send. Out there, the worst it can do is to close the pipes.
 */
class RtcProcess {
  private readonly child: ChildProcess;
  private readonly pipes = new Map<number, ConnectionEvents>();
  private nextId = 0;
  private unread = 0;
  private idleTimer: NodeJS.Timeout | undefined;

  constructor(path: string) {
    this.child = spawn(process.execPath, ["-e", RTC_PROGRAM, path, String(MAX_BUFFERED_BYTES)], {
      // The last two keep a packaged app from starting itself again.
      env: { ...process.env, NODE_OPTIONS: "", ELECTRON_RUN_AS_NODE: "1", BUN_BE_BUN: "1" },
      stdio: ["ignore", "ignore", "ignore", "ipc"],
      serialization: "advanced",
      windowsHide: true,
    });
    this.child.on("message", (report) => this.receive(report as Report));
    this.child.on("error", (error) => this.end(`${PACKAGE} did not start: ${error.message}`));
    this.child.on("exit", (code, signal) => this.end(`${PACKAGE} stopped (${signal ?? `exit code ${code}`})`));
  }

  connect({ offers, stun, bind }: RtcOptions, events: ConnectionEvents): Connection {
    const id = this.nextId++;
    this.pipes.set(id, events);
    clearTimeout(this.idleTimer);
    this.keepAlive("ref");
    this.order([id, "connect", { offers, iceServers: stun ? [`stun:${stun}`] : [], bindAddress: bind }]);
    return {
      // A browser is made to begin the DTLS handshake, here and in `receive`. A first flight that comes too early is
      // lost, and a browser repeats it within milliseconds where this package takes a second.
      describe: (sdp) => this.order([id, "describe", sdp.replace("a=setup:actpass", "a=setup:active")]),
      addCandidate: (line) => {
        // Looking up a browser's hidden name can block. Its address is learnt from its first packet instead.
        if (!line.includes(".local ")) this.order([id, "addCandidate", line]);
      },
      send: (datagram) => {
        if (this.unread < MAX_UNREAD_DATAGRAMS) this.order([id, "send", datagram]);
      },
      close: () => this.close(id),
    };
  }

  /** Whether the child keeps this process running. Bun's channel has neither method, and follows the child. */
  private keepAlive(method: "ref" | "unref"): void {
    this.child[method]();
    this.child.channel?.[method]?.();
  }

  private order(order: Order): void {
    if (!this.child.connected) return;
    this.unread++;
    this.child.send(order, () => this.unread--);
  }

  private receive([id, kind, value]: Report): void {
    const events = this.pipes.get(id);
    if (kind === "datagram") events?.datagram(new Uint8Array(value));
    else if (kind === "opened") events?.opened(value);
    else if (kind === "described") events?.described(value.replace("a=setup:actpass", "a=setup:passive"));
    else events?.[kind](value);
  }

  private close(id: number): void {
    this.pipes.delete(id);
    this.order([id, "close"]);
    if (this.pipes.size > 0) return;
    this.keepAlive("unref");
    this.idleTimer = setTimeout(() => this.end("idle"), IDLE_MS).unref();
  }

  private end(cause: string): void {
    if (current === this) current = undefined;
    if (this.child.connected) this.child.disconnect();
    for (const events of [...this.pipes.values()]) events.closed(cause);
  }
}
