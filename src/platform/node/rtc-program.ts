import type { PairEnd } from "../rtc-signals.ts";

export type Order =
  | [id: number, kind: "connect", { offers: boolean; iceServers: string[]; bindAddress: string | undefined }]
  | [id: number, kind: "describe" | "addCandidate", text: string]
  | [id: number, kind: "send", datagram: Uint8Array]
  | [id: number, kind: "close"];

export type Report =
  | [id: number, kind: "described" | "candidate" | "closed", text: string]
  | [id: number, kind: "opened", ends: PairEnd[]]
  | [id: number, kind: "datagram", bytes: Uint8Array];

/**
 * The process that runs node-datachannel: it takes `Order`s and sends `Report`s. Its arguments are the package's path
 * and the most bytes to buffer. It is text, so that it survives the bundler of a game's server.
 */
export const RTC_PROGRAM = `
// From the end, since Deno puts one more argument before them than Node and Bun do.
const { PeerConnection, setSctpSettings } = require(process.argv.at(-2));
const MAX_BUFFERED_BYTES = Number(process.argv.at(-1));
const MAX_UNREAD_DATAGRAMS = 4096;
const FLUSH_MS = 250;
const KEEP_CLOSED_MS = 30000;
const pipes = new Map();
let unread = 0;

// Acknowledgements then ride on datagrams, which saves a fifth of the bytes.
setSctpSettings({ delayedSackTime: 200 });

function report(...message) {
  unread++;
  process.send(message, () => unread--);
}

function connect(id, { offers, ...config }) {
  const peer = new PeerConnection("", { ...config, disableAutoNegotiation: true });
  peer.onLocalDescription((sdp) => report(id, "described", sdp));
  // A peer that can reach this end before its answer is in place races the package's check of its certificate.
  let held = offers ? [] : undefined;
  peer.onLocalCandidate((line) => (held ? held.push(line) : report(id, "candidate", line)));
  peer.onStateChange((state) => {
    if (state === "failed") report(id, "closed", "no path between the two machines answers");
  });
  const channel = peer.createDataChannel("", { negotiated: true, id: 0, unordered: true, maxRetransmits: 0 });
  let isAnnounced = false;
  function announce() {
    if (isAnnounced || !pipes.has(id)) return;
    isAnnounced = true;
    report(id, "opened", Object.values(peer.getSelectedCandidatePair() ?? {}));
  }
  channel.onOpen(announce);
  channel.onClosed(() => report(id, "closed", "the other end closed the connection"));
  channel.onMessage((bytes) => {
    announce();
    if (typeof bytes !== "string" && unread < MAX_UNREAD_DATAGRAMS) report(id, "datagram", bytes);
  });
  pipes.set(id, {
    describe(sdp) {
      peer.setRemoteDescription(sdp, offers ? "answer" : "offer");
      if (!offers) peer.setLocalDescription("answer");
      for (const line of held ?? []) report(id, "candidate", line);
      held = undefined;
    },
    addCandidate: (line) => peer.addRemoteCandidate(line, "0"),
    send: (bytes) => channel.bufferedAmount() < MAX_BUFFERED_BYTES && channel.sendMessageBinary(bytes),
    close() {
      pipes.delete(id);
      setTimeout(() => (channel.close(), peer.close()), FLUSH_MS);
      // A native callback that finds its wrapper collected is a crash.
      setTimeout(() => [peer, channel], KEEP_CLOSED_MS);
    },
  });
  if (offers) peer.setLocalDescription("offer");
}

process.on("message", ([id, kind, value]) => {
  try {
    if (kind === "connect") connect(id, value);
    else pipes.get(id)?.[kind](value);
  } catch (error) {
    if (kind === "connect" || kind === "describe") report(id, "closed", error.message);
  }
});
// The package's own way out either hangs or crashes.
process.on("disconnect", () => setTimeout(() => process.kill(process.pid, "SIGKILL"), 2 * FLUSH_MS));
// These reach the whole process group, and the parent still has to sign off.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => {});
`;
