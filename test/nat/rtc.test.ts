import { execFileSync } from "node:child_process";
import { expect, test, vi } from "vitest";
import type { RtcEvents, RtcPipe } from "../../src/base/rtc.ts";
import { nodeRtc } from "../../src/platform/node/rtc.ts";
import { readSignal } from "../../src/platform/rtc-signals.ts";
import { BACKBONE_HOST, Network } from "./rig/network.ts";

// Throws outside the tests' namespaces.
new Network(false);

const PATIENCE = { timeout: 10_000, interval: 2 };
const OPTIONS = { stun: undefined, bind: BACKBONE_HOST };
const BAD_SIGNALS = [
  "",
  "v=0\r\n",
  "2 candidate 1 203.0.113.1 5000 host",
  "1 candidate 1 game.test 5000 host",
  "1 candidate 1 203.0.113.1 1023 host",
  "1 candidate 1 203.0.113.1 65536 host",
  "1 candidate 1 203.0.113.1 5000 relay",
  "1 candidate 1 203.0.113.1 5000 host\r\nm=audio",
  `1 description abcd ${"p".repeat(22)} 00:11 actpass`,
];

const spies = () => ({ signal: vi.fn(), opened: vi.fn(), datagram: vi.fn(), closed: vi.fn() }) satisfies RtcEvents;

/** Two pipes to each other. `noise` comes before every signal. */
async function openPair(noise: string[] = []) {
  const events = [spies(), spies()] as const;
  const pipes = events.map((own, index) => nodeRtc.connect({ ...OPTIONS, offers: index === 0 }, own));
  events.forEach((own, index) => {
    own.signal.mockImplementation((text) => {
      for (const line of [...noise, text]) pipes[1 - index]!.signal(line);
    });
  });
  await vi.waitFor(() => events.map((own) => expect(own.opened).toHaveBeenCalledExactlyOnceWith("direct")), PATIENCE);
  return { events, pipes: pipes as [RtcPipe, RtcPipe] };
}

test("a signal is read only if it is well formed", () => {
  for (const text of BAD_SIGNALS) expect(readSignal(text), text).toBeUndefined();
  for (const port of [1024, 65535])
    expect(readSignal(`1 candidate 1 2001:db8::1 ${port} host`)?.kind).toBe("candidate");
});

test("pipes open and close many times, with bad signals in between, and deliver their last datagram", async () => {
  for (let round = 0; round < 100; round++) {
    const { events, pipes } = await openPair(BAD_SIGNALS);
    const datagram = new Uint8Array(1200).fill(round);
    pipes[0].send(datagram);
    pipes[0].close();
    await vi.waitFor(() => expect(events[1].datagram).toHaveBeenCalledExactlyOnceWith(datagram), PATIENCE);
    pipes[1].close();
    expect(events[0].closed).not.toHaveBeenCalled();
  }
});

test("the other end hears of a close", async () => {
  const { events, pipes } = await openPair();
  pipes[0].close();
  await vi.waitFor(() => expect(events[1].closed).toHaveBeenCalledOnce(), PATIENCE);
});

test("a crash of the native code closes the pipes, and the next ones open", async () => {
  const { events } = await openPair();
  const child = execFileSync("pgrep", ["--parent", `${process.pid}`, "--full", "node-datachannel"], {
    encoding: "utf8",
  });
  process.kill(Number(child), "SIGKILL");
  await vi.waitFor(
    () => events.map((own) => expect(own.closed).toHaveBeenCalledExactlyOnceWith("node-datachannel stopped (SIGKILL)")),
    PATIENCE,
  );
  for (const pipe of (await openPair()).pipes) pipe.close();
});
