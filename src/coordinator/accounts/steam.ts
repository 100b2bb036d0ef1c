import type { Body } from "./body.ts";
import { STEAM } from "./identities.ts";
import type { Provider, Subject } from "./provider.ts";
import { invalid } from "./refusals.ts";
import type { SteamApi } from "./steam-api.ts";
import { hashOf } from "./tokens.ts";

/** Steam's longest ticket has 2,560 bytes. */
const TICKET = /^(?:[0-9a-f]{2}){1,2560}$/i;
/** Time to choose a username. */
const TICKET_KEPT_MS = 5 * 60_000;
const FRIENDS_FRESH_MS = 10 * 60_000;
const FRIENDS_RETRY_MS = 60_000;
/** How long an old list stands in while Steam fails. */
const FRIENDS_STALE_MS = 60 * 60_000;
const MAX_REMEMBERED = 5000;

interface FriendList {
  readonly ids: BigUint64Array;
  readonly fetchedAt: number;
}

/** Remembers Steam's answers, since a key has a daily allowance of calls. */
export class Steam implements Provider {
  readonly id = STEAM;
  readonly limit = "steamTicketsFromAddress";
  private readonly tickets = new Map<string, { steamId: string; until: number }>();
  private readonly lists = new Map<string, { list: Promise<FriendList | undefined>; until: number }>();

  constructor(
    private readonly api: SteamApi,
    private readonly now: () => number,
  ) {}

  /** The same ticket is not shown to Steam again until it has signed its owner in. */
  async identify(body: Body): Promise<Subject> {
    const ticket = body.text("ticket");
    if (!TICKET.test(ticket)) throw invalid("A Steam ticket is 1 to 2560 bytes, in hexadecimal.");
    const hash = hashOf(ticket);
    let known = this.tickets.get(hash);
    if (!known || this.now() >= known.until) {
      known = { steamId: await this.api.authenticate(ticket), until: this.now() + TICKET_KEPT_MS };
      remember(this.tickets, hash, known);
    }
    return { id: known.steamId, signedIn: () => this.tickets.delete(hash) };
  }

  /** Never rejects: without Steam, a player still has their other friends. */
  async friendsOf(steamId: string): Promise<string[]> {
    const old = this.lists.get(steamId);
    const list = await (old && this.now() < old.until ? old.list : this.refresh(steamId, old?.list));
    return list && this.now() - list.fetchedAt < FRIENDS_STALE_MS ? Array.from(list.ids, String) : [];
  }

  private refresh(steamId: string, old: Promise<FriendList | undefined> | undefined): Promise<FriendList | undefined> {
    const list = this.api.friendList(steamId).then(
      (ids) => ({ ids: BigUint64Array.from(ids, BigInt), fetchedAt: this.now() }),
      () => {
        entry.until = this.now() + FRIENDS_RETRY_MS;
        return old;
      },
    );
    const entry = { list, until: this.now() + FRIENDS_FRESH_MS };
    remember(this.lists, steamId, entry);
    return list;
  }
}

function remember<T>(memory: Map<string, T>, key: string, value: T): void {
  memory.delete(key);
  memory.set(key, value);
  if (memory.size > MAX_REMEMBERED) memory.delete(memory.keys().next().value!);
}
