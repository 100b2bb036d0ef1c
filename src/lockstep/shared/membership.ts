import type { MatchConfig } from "../../wire/messages.ts";
import type { AccessLists } from "./access-lists.ts";
import { Settings } from "./settings.ts";
import { Timeline, type TimelineDeps, type TimelineStart } from "./timeline.ts";

/** What a peer has once it has a world. Parts that need these exist only then. */
export interface Joined {
  readonly settings: Readonly<Settings>;
  readonly timeline: Timeline;
}

/** How far a peer has come: a welcome gives it the settings, and a snapshot a timeline. Neither is ever taken away. */
export class Membership {
  settings: Readonly<Settings> | undefined;
  timeline: Timeline | undefined;
  /** Once it has been seated, or has begun to watch. */
  joined: Joined | undefined;

  constructor(
    private readonly deps: TimelineDeps,
    private readonly onJoined: (joined: Joined) => void,
  ) {}

  adopt(config: MatchConfig, lists: AccessLists): Readonly<Settings> {
    this.settings ??= new Settings(config, lists);
    this.settings.replace(config, lists);
    return this.settings;
  }

  /** See `Timeline.install`. */
  install(start: TimelineStart): Timeline {
    this.timeline?.install(start);
    this.timeline ??= new Timeline(this.deps, start);
    return this.timeline;
  }

  markJoined({ settings, timeline }: Joined): void {
    if (this.joined) return;
    this.joined = { settings, timeline };
    this.onJoined(this.joined);
  }
}
