import type { Address, SocketOptions } from "./address.ts";
import type { Lan } from "./lan.ts";
import type { Rtc } from "./rtc.ts";
import type { Web } from "./web.ts";

/**
 * Everything that the core takes from the outside world. Node, browsers and the simulated network each implement it,
 * so the code that ships is the code that runs in virtual time.
 */
export interface Platform extends PlatformHandle {
  /** Milliseconds on a clock that never goes back. */
  now(): number;
  /** Calls back once, never before this call returns. Returns a function that cancels. */
  setTimer(delayMs: number, callback: () => void): () => void;
  /** Fit for keys, except on the simulated network, where they follow from the seed. */
  randomBytes(length: number): Uint8Array;
  /** Rejects with a `LockstrideError` when the port or the interface cannot be had. */
  openSocket(options: SocketOptions): Promise<Socket>;
  /** The files under `dataDir`, or nothing where the platform has no files. */
  openStorage(dataDir: string): Storage | undefined;
  /** An identity that no other tab is using, where the platform keeps them without a data folder. */
  rememberedIdentity?(wish?: IdentityWish): Promise<RememberedIdentity>;
  /** The way to a coordinator and its relays. The simulated network has none. */
  readonly web?: Web;
  /** WebRTC, where there is any: in browsers, and in Node with the optional dependency. */
  readonly rtc?: Rtc;
  /** For LAN search. Absent in a browser. */
  readonly lan?: Lan;
  /** The exports of `platform/extras.ts`, or in a page, the few of them that it has fetched. See `extrasOf`. */
  readonly extras?: object;
  /** On the simulated network: this platform for as long as the machine does not crash. A match holds on to that. */
  currentProcess?(): Platform;
  /** Tells the developer of a fault that must not disturb the match, such as a listener that threw. */
  warn(message: string, cause?: unknown): void;
}

/** Which of a browser's free identities is the one to use. */
export interface IdentityWish {
  /** The invite code or the address of the match to join. */
  readonly place?: string | undefined;
  /** Whether that identity has a seat in the save to host. */
  readonly hasSeat?: ((secret: string) => boolean) | undefined;
}

export interface RememberedIdentity {
  readonly secret: string;
  /** The secrets that the browser's other tabs use, or will. */
  readonly others: readonly string[];
  readonly isLasting: boolean;
  /** Notes an invite code, so that a link with it finds this identity again. */
  visit(place: string): void;
  /** Lets another tab have it. */
  release(): void;
}

/** What the public API shows of a platform. The rest is no promise, so it cannot be implemented outside. */
export interface PlatformHandle {
  /** The JavaScript engine and its version, or "simulated". */
  readonly engine: string;
}

/** The platform that a call runs on. The option's check has made sure that `given` is one. */
export function platformFor(given: PlatformHandle | undefined, fallback: Platform): Platform {
  const platform = (given as Platform | undefined) ?? fallback;
  return platform.currentProcess?.() ?? platform;
}

/** Code that a page has no use for, or only in some games, comes with the platform, so that no page has to download it. */
export function extrasOf<Module>({ extras = {} }: Platform): Partial<Module> {
  return extras;
}

/** An unreliable, unordered datagram pipe to any number of addresses. */
export interface Socket {
  /** `null` where nobody can dial this machine, as in a browser. */
  readonly port: number | null;
  /** Gets every datagram, whatever its size. The bytes are the receiver's to keep. */
  onDatagram: (datagram: Uint8Array, from: Address) => void;
  /** The addresses to try for a host name, best first. `secure` asks for TLS. Rejects with a `LockstrideError`. */
  resolve(host: string, port: number, secure: boolean): Promise<Address[]>;
  /** Never throws: what cannot be sent is lost. The caller leaves the bytes unchanged afterwards. */
  send(datagram: Uint8Array, to: Address): void;
  /** Where this socket can be reached from its own computer and networks, loopback last. Absent in a browser. */
  localAddresses?(): Address[];
  /** Says that no link uses this address any more, so that a connection behind it can be closed. */
  release(address: Address): void;
  /** Lets what was sent leave, then frees everything that keeps the process alive. */
  close(): Promise<void>;
}

/** Like `Storage`, but one that may lose its files at any time, and whose calls may fail with any error. */
export type Cache = Omit<Storage, "append">;

/** Files by relative name, with `/` between folders. Calls take effect in order; failures are `storage` errors. */
export interface Storage {
  read(name: string): Promise<Uint8Array | undefined>;
  /** Atomic: a crash leaves the old file or the new one. A `secret` file is readable by its owner alone. */
  write(name: string, bytes: Uint8Array, options?: { secret?: boolean }): Promise<void>;
  append(name: string, bytes: Uint8Array): Promise<void>;
  /** The names in a folder, sorted; none if it does not exist. */
  list(folder: string): Promise<string[]>;
  /** Removes a file or a whole folder, if it exists. */
  remove(name: string): Promise<void>;
}
