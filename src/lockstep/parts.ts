// Builds the parts of a peer that outlive its roles.

import { ByteReader } from "../base/bytes.ts";
import type { Platform, Socket } from "../base/platform.ts";
import type { Rulebook } from "../game/rulebook.ts";
import { Endpoint, type EndpointEvents } from "../link/endpoint.ts";
import type { Link } from "../link/link.ts";
import type { CommandCodec } from "../wire/commands.ts";
import type { ContentSources } from "./follower/content-fetch.ts";
import type { FetchJoinKey, KnownKey } from "./follower/join-key-client.ts";
import type { Replica } from "./replica/replica.ts";
import type { Journal } from "./shared/audit.ts";
import { ChatLog } from "./shared/chat-log.ts";
import { MatchContent, type PackedContent } from "./shared/content.ts";
import type { PeerContext } from "./shared/context.ts";
import { Departures } from "./shared/departures.ts";
import { DesyncCapture } from "./shared/desync-capture.ts";
import { Dialler } from "./shared/dialler.ts";
import { Directory } from "./shared/directory.ts";
import type { Dispatcher } from "./shared/dispatcher.ts";
import { Epochs } from "./shared/epochs.ts";
import type { PeerEvents } from "./shared/events.ts";
import { Liveness } from "./shared/liveness.ts";
import { LocalPlayer, type PlayerOptions } from "./shared/local-player.ts";
import { Membership } from "./shared/membership.ts";
import { takeOutcome } from "./shared/outcomes.ts";
import { OwnCommands } from "./shared/own-commands.ts";
import { PeerLinks } from "./shared/peer-links.ts";
import { Presence } from "./shared/presence.ts";
import { ReplicaClient } from "./shared/replica-client.ts";
import { RulesFingerprint } from "./shared/rules-fingerprint.ts";
import { send } from "./shared/send.ts";
import { TickCost } from "./shared/tick-cost.ts";
import type { TimelineDeps } from "./shared/timeline.ts";

export interface PeerOptions {
  readonly platform: Platform;
  readonly socket: Socket;
  readonly rules: Rulebook;
  readonly codec: CommandCodec;
  readonly player: PlayerOptions;
  readonly replica: Replica;
  readonly events: PeerEvents;
  /** A host's. */
  readonly content?: PackedContent | undefined;
  /** Where a joiner looks before it downloads the host's. */
  readonly contentSources?: ContentSources | undefined;
  /** For a joiner with an account. */
  readonly known?: KnownKey | undefined;
  readonly fetchJoinKey?: FetchJoinKey | undefined;
  /** A dedicated server's. */
  readonly journal?: Journal | undefined;
}

/** What the parts need of the peer that they are in. */
interface Hooks extends Pick<PeerContext, "canLead" | "countDrop" | "reviewSoon"> {
  readonly clock: Dispatcher;
  readonly linkEvents: EndpointEvents;
  masterLink(): Link | undefined;
}

export function buildContext(options: PeerOptions, { clock, linkEvents, masterLink, ...hooks }: Hooks): PeerContext {
  const { platform, socket, rules, codec, player, events, journal } = options;
  const now = (): number => platform.now();
  const self = new LocalPlayer(player, new ByteReader(platform.randomBytes(4)).u32() || 1);
  const rulesFingerprint = new RulesFingerprint(rules);
  const endpoint = new Endpoint(platform, socket, player.keys, linkEvents);
  const dialler = new Dialler(endpoint);
  const directory = new Directory();
  const epochs = new Epochs();
  const liveness = new Liveness(now());
  const capture = new DesyncCapture(platform);
  const timelineDeps: TimelineDeps = {
    schema: { rules, codec },
    self,
    replica: new ReplicaClient(options.replica, clock, () => events.reset()),
    // No other peer's checksum could show a change on one that is alone.
    checksState: () => endpoint.links.size === 0 || capture.latest !== undefined,
    onOutcome(outcome) {
      takeOutcome(context, outcome);
      const link = outcome.ran.evidence && masterLink();
      if (link && capture.latest) send(link, capture.latest.digest);
    },
  };
  const membership = new Membership(timelineDeps, (joined) => events.joined(joined));
  const context: PeerContext = {
    // With a spread first, V8 gives each match's context a hidden class of its own, which makes a fleet slow.
    chatLog: new ChatLog(self.fingerprint, self.incarnation),
    ...{ platform, rules, codec, events, journal, clock, ...hooks },
    ...{ self, rulesFingerprint, endpoint, dialler, directory, epochs, liveness, capture, membership },
    commands: new OwnCommands({ codec, self, events, now, roundTripMs: () => masterLink()?.rttMs ?? 0 }),
    content: new MatchContent(options.content),
    cost: new TickCost(),
    departures: new Departures(() => membership.timeline?.session.roster),
    peers: new PeerLinks({ dialler, directory, epochs, liveness, rulesFingerprint, self, now }),
    presence: new Presence(),
    port: () => socket.port,
  };
  return context;
}
