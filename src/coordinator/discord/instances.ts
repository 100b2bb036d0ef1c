// Who is in an Activity's instance: https://discord.com/developers/docs/resources/application#get-application-activity-instance

import { Bucket } from "./bucket.ts";
import type { DiscordSettings } from "./options.ts";
import type { Rest } from "./rest.ts";

const MAX_REMEMBERED = 20_000;

interface Answer {
  readonly askedAt: number;
  /** Nothing for an instance that is over, or never was. */
  readonly users: Promise<readonly unknown[] | undefined>;
}

/** Asks Discord, once for all who want to know at the same time. */
export class Instances {
  private readonly bucket = new Bucket("this coordinator's bot token");
  private readonly answers = new Map<string, Answer>();
  /** Apart from the answers, so that made-up ids push none of these out. */
  private readonly live = new Set<string>();

  constructor(
    private readonly settings: DiscordSettings,
    private readonly rest: Rest,
    private readonly now: () => number,
  ) {}

  /** Whether it was running when Discord was last asked. */
  wasLive(instance: string): boolean {
    return this.live.has(instance);
  }

  /** By an answer that was asked for after `since`. */
  usersOf(instance: string, since: number, deadline: number): Answer["users"] {
    const known = this.answers.get(instance);
    if (known && known.askedAt > since) return known.users;
    const answer = { askedAt: this.now(), users: this.ask(instance, deadline) };
    this.answers.delete(instance);
    this.answers.set(instance, answer);
    forgetOldest(this.answers);
    answer.users.catch(() => this.answers.get(instance) === answer && this.answers.delete(instance));
    return answer.users;
  }

  private async ask(instance: string, deadline: number): Answer["users"] {
    const { bucket, live, rest, settings } = this;
    const path = `applications/${settings.clientId}/activity-instances/${instance}`;
    const authorization = `Bot ${settings.botToken}`;
    const found = await rest.call({
      path,
      authorization,
      bucket,
      declined: 404,
      yields: !live.has(instance),
      deadline,
    });
    live.delete(instance);
    if (!found) return undefined;
    if (!Array.isArray(found.users)) throw rest.failure("it answered with no instance");
    // Another spelling of one instance would be a second match, with limits of its own.
    if (found.instance_id !== instance) return undefined;
    forgetOldest(live.add(instance));
    return found.users;
  }
}

function forgetOldest(memory: Map<string, unknown> | Set<string>): void {
  if (memory.size > MAX_REMEMBERED) memory.delete(memory.keys().next().value!);
}
