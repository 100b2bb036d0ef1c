import { LockstrideError, messageOf } from "../base/errors.ts";
import { noDrops, type RuleId } from "../base/rules.ts";
import type { Timer } from "../base/timer.ts";
import { OVER_BUDGET } from "../base/violations.ts";
import type { EndpointEvents } from "../link/endpoint.ts";
import { type Link, Stream } from "../link/link.ts";
import type { Command } from "../wire/commands.ts";
import type { MatchConfig, Message } from "../wire/messages.ts";
import { Electing } from "./election/electing.ts";
import { Connecting } from "./follower/connecting.ts";
import { ContentFetch } from "./follower/content-fetch.ts";
import { Follower } from "./follower/follower.ts";
import { JoinKeyClient } from "./follower/join-key-client.ts";
import type { Master } from "./master/master.ts";
import { buildContext, type PeerOptions } from "./parts.ts";
import { Receiver } from "./receiver.ts";
import type { AccessLists } from "./shared/access-lists.ts";
import type { PeerContext } from "./shared/context.ts";
import { announceDeparture } from "./shared/departures.ts";
import { Dispatcher } from "./shared/dispatcher.ts";
import type { Joined } from "./shared/membership.ts";
import type { Usage } from "./shared/outbox.ts";
import { Requests } from "./shared/requests.ts";
import { type Destination, NO_ROLE, type Reaction, type Request, type Role, type Transition } from "./shared/role.ts";
import type { TimelineStart } from "./shared/timeline.ts";

const REVIEW_EVERY_MS = 100;

/** A match that this peer is the first master of, or the master of again after a restart. */
export interface Founding extends Omit<TimelineStart, "content"> {
  readonly config: MatchConfig;
  readonly lists: AccessLists;
  readonly epoch: number;
}

/** One participant of a match. It takes every input through its dispatcher, hands it to its role, and switches roles. */
export class Peer {
  readonly context: PeerContext;
  /** How often each rule has refused something. */
  readonly dropped: Readonly<Record<RuleId, number>>;
  /** Settles when nothing of the peer is left running. */
  stopped: Promise<void> = Promise.resolve();
  closedBy: LockstrideError | undefined;
  role: Role = NO_ROLE;
  private masterRole: Master | undefined;
  private MasterRole: typeof Master | undefined;
  private readonly dispatcher: Dispatcher;
  private readonly receiver: Receiver;
  private readonly requests: Requests;
  private readonly contentFetch: ContentFetch;
  private readonly joinKeys: JoinKeyClient;
  private readonly reviews: Timer;

  constructor(private readonly options: PeerOptions) {
    const { events, platform } = options;
    const deliver = (): void => events.deliver();
    const now = (): number => platform.now();
    const dropped = noDrops();
    this.dropped = dropped;
    this.dispatcher = new Dispatcher(platform, {
      wake: () => this.wake(),
      deliver: () => this.context.cost.timeListeners(deliver, now),
      fail: (error) => this.fail(error),
    });
    this.context = buildContext(options, {
      clock: this.dispatcher,
      linkEvents: this.linkEvents(),
      masterLink: () => this.role.upstream?.link,
      canLead: () => this.MasterRole !== undefined,
      reviewSoon: () => this.dispatcher.defer(() => this.reviewNow()),
      countDrop: (rule) => dropped[rule]++,
    });
    this.receiver = new Receiver(this.context);
    this.requests = new Requests(this.context.chatLog);
    this.contentFetch = new ContentFetch(this.context, options.contentSources ?? {});
    this.joinKeys = new JoinKeyClient(this.context, options.fetchJoinKey, options.known);
    this.reviews = this.dispatcher.timer(() => {
      this.reviews.setIn(REVIEW_EVERY_MS);
      this.reviewNow();
    });
  }

  /** Its role, while it leads. */
  get master(): Master | undefined {
    return this.masterRole;
  }

  /** Until this, it follows and votes but does not stand. So a page that joins can fetch the code for leading later. */
  enableLeading(role: typeof Master): void {
    this.MasterRole = role;
  }

  join(destination: Destination): void {
    this.dispatcher.dispatch(() => this.react({ to: "connecting", destination, startedAt: this.dispatcher.now() }));
  }

  /** Throws what closes the peer meanwhile. */
  lead({ config, lists, epoch, ...start }: Founding): Joined {
    const { content, membership } = this.context;
    const joined = this.call(() => {
      const settings = membership.adopt(config, lists);
      const timeline = membership.install({ ...start, content: content.packed.files });
      this.react({ to: "master", settings, timeline, epoch });
      return { settings, timeline };
    });
    if (this.closedBy) throw this.closedBy;
    return joined;
  }

  /** For whatever the game, or the match above, does to this peer and its parts. See `Dispatcher.call`. */
  call<T>(action: () => T): T {
    return this.dispatcher.call(action);
  }

  /** Gives a command as this peer's player. See `OwnCommands.add`. */
  issue(command: Command, loadedTurn: number, deferred: Usage): void {
    this.call(() => {
      this.context.commands.add(command, loadedTurn, deferred);
      this.role.commandAdded?.();
    });
  }

  say(line: Omit<Message<"chat">, "kind" | "number">): void {
    this.call(() => this.requests.say(this.role, line, this.dispatcher.now()));
  }

  vote(vote: Request): void {
    this.call(() => this.requests.vote(this.role, vote));
  }

  close(cause: LockstrideError): void {
    this.dispatcher.dispatch(() => this.react({ to: "closed", cause }));
  }

  /** Closes the match. Any error but a `LockstrideError` is the library's own, and nothing after it can be trusted. */
  fail(error: unknown): LockstrideError {
    if (error instanceof LockstrideError) {
      this.dispatcher.dispatch(() => this.shutDown(error));
      return error;
    }
    const message = `Lockstride met an internal error, and closed the match: ${messageOf(error)}. Please report it.`;
    this.options.platform.warn(message, error);
    return this.fail(new LockstrideError("closed", message, { cause: error }));
  }

  private linkEvents(): EndpointEvents {
    const receive = (take: () => Reaction): void => this.dispatcher.dispatch(() => this.react(take()));
    const packet = (link: Link, bytes: Uint8Array): void => receive(() => this.receiver.packet(this.role, link, bytes));
    return {
      packet,
      message: (link, stream, bytes) =>
        stream === Stream.turns ? packet(link, bytes) : receive(() => this.receiver.message(this.role, link, bytes)),
      progress: (...progress) => receive(() => void this.role.progress?.(...progress)),
      dropped: (rule) => this.context.countDrop(rule),
      opened: (link) =>
        receive(() => {
          this.context.peers.opened(link);
          return void (link.dialled && this.context.reviewSoon());
        }),
      closed: (link, cause) =>
        receive(() => {
          if (cause === "version") this.context.peers.otherProtocols.add(link);
          if (this.role.owns(link)) this.context.reviewSoon();
          return cause === "overflow" ? OVER_BUDGET : undefined;
        }),
    };
  }

  private react(reaction: Reaction): void {
    if (reaction === undefined || this.closedBy) return;
    if (typeof reaction === "string") this.context.countDrop(reaction);
    else if (reaction.to === "closed") this.shutDown(reaction.cause);
    else {
      this.role.stop?.();
      this.masterRole = undefined;
      this.role = this.roleFor(reaction);
      this.reviews.setIn(REVIEW_EVERY_MS);
      this.context.events.changed();
      this.react(this.role.start(this.dispatcher.now()));
    }
  }

  private roleFor(transition: Exclude<Transition, { to: "closed" }>): Role {
    const { context, contentFetch, joinKeys, MasterRole } = this;
    switch (transition.to) {
      case "connecting":
        return new Connecting(context, transition);
      case "follower":
        return new Follower({ ...context, contentFetch, joinKeys }, transition);
      case "electing": {
        const { settings, loss } = transition;
        return new Electing({ ...context, settings, timeline: context.membership.timeline }, loss);
      }
      case "master":
        if (!MasterRole) throw new Error("the code for leading is not loaded");
        this.masterRole = new MasterRole(context, transition);
        return this.masterRole;
    }
  }

  private reviewNow(): void {
    const { capture, endpoint, membership, peers } = this.context;
    const now = this.dispatcher.now();
    this.react(this.role.review(now));
    if (this.closedBy) return;
    peers.review(endpoint.links, membership.settings?.config, this.role, now);
    capture.review(now);
    this.requests.sendDue(this.role, now);
  }

  private wake(): void {
    const suspendedMs = this.context.liveness.wake(this.dispatcher.now());
    if (suspendedMs !== undefined) this.role.resumed?.(suspendedMs);
  }

  private shutDown(cause: LockstrideError): void {
    if (this.closedBy) return;
    const { commands, endpoint, events, membership, peers, platform } = this.context;
    const { role } = this;
    // The seat of a replaced peer lives on in the other.
    const isLeavingSeat = cause.code !== "replaced" && membership.timeline?.ownSeat !== undefined;
    this.closedBy = cause;
    this.dispatcher.stop();
    const steps = [
      () => role.signOff?.(),
      () => isLeavingSeat && announceDeparture(peers.links().filter((link) => !role.owns(link))),
      () => role.stop?.(cause),
      () => this.reviews.stop(),
      () => this.contentFetch.stop(),
      () => this.options.replica.close(),
      () => (this.stopped = endpoint.close()),
      () => commands.rejectUnsent(),
      () => events.closed(cause),
    ];
    // After an internal error any of them may fail too, and the rest still has to happen.
    for (const step of steps) {
      try {
        step();
      } catch (error) {
        platform.warn("The match could not be closed in good order.", error);
      }
    }
  }
}
