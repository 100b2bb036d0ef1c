// What a master tells its followers outside the turns, where that changes nothing about the following.

import type { RuleId } from "../../base/rules.ts";
import { UNEXPECTED_MESSAGE, UNFOUNDED_CLAIM_TO_LEAD } from "../../base/violations.ts";
import { type Link, Stream } from "../../link/link.ts";
import type { MatchConfig, Message } from "../../wire/messages.ts";
import { AccessLists } from "../shared/access-lists.ts";
import type { Needs } from "../shared/context.ts";
import { send } from "../shared/send.ts";

export type NewsDeps = Needs<
  "capture" | "chatLog" | "clock" | "directory" | "epochs" | "events" | "membership" | "presence"
>;

export function takeNews(deps: NewsDeps, config: MatchConfig, link: Link, message: Message): RuleId | undefined {
  const { epochs, events, membership, presence } = deps;
  switch (message.kind) {
    case "announce":
      if (message.epoch.master !== link.fingerprint || message.epoch.number < epochs.current.number) {
        return UNFOUNDED_CLAIM_TO_LEAD;
      }
      epochs.enter(message.epoch);
      events.changed();
      return;
    case "presence":
      for (const entry of message.entries) presence.update(entry, deps.clock.now());
      events.changed();
      return;
    case "spectators":
      presence.updateSpectators(message);
      events.changed();
      return;
    case "introduce":
      deps.directory.introduce(message, link);
      return;
    case "settings":
      if (message.config.matchId !== config.matchId) return UNEXPECTED_MESSAGE;
      membership.adopt(message.config, new AccessLists(message.lists));
      return;
    case "said":
      if (deps.chatLog.hear(message, membership.timeline?.session.elapsedMs ?? 0)) events.heard(message);
      return;
    case "reply":
    case "skip":
    case "report":
      events.heard(message);
      return;
    case "evidenceWanted": {
      // One answer at a time, however often the master asks.
      const evidence = link.backlog(Stream.transfers) === 0 && deps.capture.evidence(message);
      if (evidence) send(link, evidence, Stream.transfers);
      return;
    }
    default:
      return UNEXPECTED_MESSAGE;
  }
}
