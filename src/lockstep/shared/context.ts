// The parts of a peer that outlive its roles. A role, or a part of one, names the few that it needs.

import type { Platform } from "../../base/platform.ts";
import type { RuleId } from "../../base/rules.ts";
import type { Rulebook } from "../../game/rulebook.ts";
import type { Endpoint } from "../../link/endpoint.ts";
import type { CommandCodec } from "../../wire/commands.ts";
import type { Journal } from "./audit.ts";
import type { ChatLog } from "./chat-log.ts";
import type { MatchContent } from "./content.ts";
import type { Departures } from "./departures.ts";
import type { DesyncCapture } from "./desync-capture.ts";
import type { Dialler } from "./dialler.ts";
import type { Directory } from "./directory.ts";
import type { Clock } from "./dispatcher.ts";
import type { Epochs } from "./epochs.ts";
import type { PeerEvents } from "./events.ts";
import type { Liveness } from "./liveness.ts";
import type { LocalPlayer } from "./local-player.ts";
import type { Joined, Membership } from "./membership.ts";
import type { OwnCommands } from "./own-commands.ts";
import type { PeerLinks } from "./peer-links.ts";
import type { Presence } from "./presence.ts";
import type { RulesFingerprint } from "./rules-fingerprint.ts";
import type { TickCost } from "./tick-cost.ts";

/** `Readonly` keeps each part the one writer of its fields: others change them through its methods. */
export interface PeerContext {
  readonly capture: Readonly<DesyncCapture>;
  readonly chatLog: ChatLog;
  readonly clock: Clock;
  readonly codec: CommandCodec;
  readonly commands: OwnCommands;
  readonly content: Readonly<MatchContent>;
  readonly cost: Readonly<TickCost>;
  readonly departures: Departures;
  readonly dialler: Readonly<Dialler>;
  readonly directory: Directory;
  readonly endpoint: Endpoint;
  readonly epochs: Readonly<Epochs>;
  readonly events: PeerEvents;
  /** On a dedicated server. */
  readonly journal: Journal | undefined;
  readonly liveness: Liveness;
  readonly membership: Readonly<Membership>;
  readonly peers: PeerLinks;
  readonly platform: Platform;
  readonly presence: Presence;
  readonly rules: Rulebook;
  readonly rulesFingerprint: RulesFingerprint;
  readonly self: Readonly<LocalPlayer>;
  /** Null in a browser. */
  port(): number | null;
  /** Whether the code for leading is here. A page that joins fetches it once it plays. */
  canLead(): boolean;
  /** Has the role reviewed without waiting for the timer, since what it waited for has come. */
  reviewSoon(): void;
  countDrop(rule: RuleId): void;
}

export type Needs<Name extends keyof (PeerContext & Joined)> = Pick<PeerContext & Joined, Name>;
