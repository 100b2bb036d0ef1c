// What the examples in doc comments take for granted. It is compiled, and never run.
import { type Account, defineGame, type Match, t } from "lockstride";
import type { ActivitySdk } from "lockstride/discord";
import type { Fleet, Server } from "lockstride/server";
import type { LockstrideQueue } from "lockstride/ui";

export const game = defineGame({
  name: "march",
  version: "1.0.0",
  input: { x: t.int(-1, 1) },
  setup: () => ({ positions: new Int32Array(100) }),
  commands: (command) => ({ move: command({ args: { unit: t.int(0, 99), to: t.int(0, 99) }, run: () => {} }) }),
});

export declare const match: Match<typeof game>;
export declare const account: Account;
export declare const server: Server<typeof game>;
export declare const fleet: Fleet<typeof game>;
export declare const queue: LockstrideQueue;
export declare const DiscordSDK: typeof import("@discord/embedded-app-sdk").DiscordSDK;
export declare const sdk: ActivitySdk;
export declare const button: HTMLButtonElement;
export declare const bytes: Uint8Array;
export declare const coordinator: string;
export declare const fleetSecret: string;
export declare const relaySecret: string;
export declare const clientId: string;
export declare const invite: string;
export declare const password: string;
export declare const ladder: { record(id: string, result: unknown, players: unknown): void };
export declare const steam: { setRichPresence(key: string, value: string): void };
export declare const expect: typeof import("vitest").expect;
export declare function archive(name: string, text: string): void;
export declare function draw(state: unknown): void;
