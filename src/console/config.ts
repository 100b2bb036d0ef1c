// `/config`: the host's choices that can change during play. Their names are Factorio's, in its console and in its file.

import { suggest } from "../game/wording.ts";
import { MAX_LOOK_AHEAD } from "../lockstep/session/timing.ts";
import { passwordKey } from "../lockstep/shared/password.ts";
import { MAX_DESCRIPTION_LENGTH, MAX_TAG_LENGTH, MAX_TAGS, MAX_TITLE_LENGTH } from "../wire/coordinator.ts";
import { MAX_PLAYERS } from "../wire/limits.ts";
import type { HouseRules, MatchConfig } from "../wire/messages.ts";
import type { Setting } from "./hooks.ts";
import { type CommandTable, listing, order, type Request, refusal } from "./request.ts";
import { misuse, readFlag, readNumber, Words } from "./words.ts";

const MINUTE_MS = 60_000;
const KILOBYTE = 1000;

type Sealed = Omit<Setting, "set"> & { set(value: string): unknown };

export const CONFIG_COMMANDS: CommandTable = {
  config: {
    usage: "get [KEY] | set KEY VALUE",
    help: "Shows or changes a setting",
    access: "admins",
    // A misspelt "set" or key may be followed by a password too, so only values of known, open keys are logged.
    redact(request) {
      const [action = "", key = "", ...value] = request.words.unread.split(/\s+/);
      const setting = find(settingsOf(request), key);
      if (!setting) return /^(get|set)$/i.test(action) ? action : "";
      return [/^(get|set)$/i.test(action) ? action : "?", key, ...(setting.isSecret ? [] : value)].join(" ");
    },
    async run(request) {
      const { words } = request;
      const settings = settingsOf(request);
      const action = words.take("get", "set");
      const show = (setting: Sealed) => `${setting.names[0]}: ${setting.get()}`;
      if (action !== "set" && words.unread === "") return listing("Settings", settings.map(show));
      if (!action) throw misuse("Say get or set.");
      const key = words.need("a setting's key");
      const setting = find(settings, key);
      if (!setting) {
        const keys = settings.flatMap(({ names }) => names);
        throw refusal(
          `There is no such setting. ${suggest(key.replaceAll("_", "-"), keys, "/config get lists them all.")}`,
        );
      }
      if (action === "get") words.end();
      else if (words.unread === "") throw misuse('Give a value, or "" for none.');
      else await setting.set(words.rest());
      return show(setting);
    },
  },
};

function find(settings: readonly Sealed[], key: string): Sealed | undefined {
  const name = key.toLowerCase().replace(/[_.]/g, "-");
  return settings.find(({ names }) => names.includes(name));
}

function settingsOf(request: Request): Sealed[] {
  const { master, hooks } = request;
  const config = () => master.settings.config;
  const amendHouse = (changes: Partial<HouseRules>) =>
    master.moderation.amend({ house: { ...config().house, ...changes } });
  const houseFlag = (rule: "returnersExceedLimit" | "pausesWhenEmpty" | "pausesForJoins", name: string): Sealed => ({
    names: [name],
    get: () => `${config().house[rule]}`,
    set: (value) => amendHouse({ [rule]: readFlag(value) }),
  });
  /** 0 stands for no limit. */
  const limit = (field: "maxPlayers" | "uploadSlots", name: string): Sealed => ({
    names: [name],
    get: () => `${config()[field] % MAX_PLAYERS}`,
    set: (value) => master.moderation.amend({ [field]: readNumber(value, 0, MAX_PLAYERS) || MAX_PLAYERS }),
  });
  const reservation = (right: "adminsOnly" | "onlyAdminsPause", ...names: [string, ...string[]]): Sealed => ({
    names,
    get: () => `${master.timeline.session.controls[right]}`,
    set(value) {
      const { adminsOnly, onlyAdminsPause } = master.timeline.session.controls;
      return order(request, { kind: "reserve", adminsOnly, onlyAdminsPause, [right]: readFlag(value) }, "");
    },
  });
  return [
    ...listingSettings(request),
    {
      names: ["password", "game-password"],
      isSecret: true,
      get: () => (config().passwordKey ? "set" : "none"),
      set: (value) => master.moderation.amend({ passwordKey: value ? passwordKey(value) : undefined }),
    },
    limit("maxPlayers", "max-players"),
    houseFlag("returnersExceedLimit", "ignore-player-limit-for-returning-players"),
    {
      names: ["require-user-verification"],
      get: () => `${config().house.verifiedOnly}`,
      set(value) {
        const verifiedOnly = readFlag(value);
        if (verifiedOnly && !master.dialler.coordinator)
          throw refusal("The host has no coordinator to verify players with.");
        amendHouse({ verifiedOnly });
      },
    },
    limit("uploadSlots", "max-upload-slots"),
    {
      names: ["max-upload-speed", "max-upload-in-kilobytes-per-second"],
      get: () => `${(config().uploadBytesPerSecond ?? 0) / KILOBYTE}`,
      set: (value) =>
        master.moderation.amend({ uploadBytesPerSecond: readNumber(value, 0, 1e8) * KILOBYTE || undefined }),
    },
    {
      names: ["minimum-latency-in-ticks"],
      get: () => `${config().house.minimumLatencyTicks}`,
      set: (value) => amendHouse({ minimumLatencyTicks: readNumber(value, 0, MAX_LOOK_AHEAD) }),
    },
    {
      names: ["afk-auto-kick", "afk-autokick-interval"],
      get: () => `${config().house.afkKickMs / MINUTE_MS}`,
      set: (value) => amendHouse({ afkKickMs: Math.round(readNumber(value, 0, 1e6, false) * MINUTE_MS) }),
    },
    houseFlag("pausesWhenEmpty", "auto-pause"),
    houseFlag("pausesForJoins", "auto-pause-when-players-connect"),
    reservation("onlyAdminsPause", "only-admins-can-pause", "only-admins-can-pause-the-game"),
    reservation("adminsOnly", "only-admins-can-set-the-speed"),
    ...(hooks.settings ?? []),
  ];
}

function listingSettings({ master, networking }: Request): Sealed[] {
  const publisher = networking.publisher!;
  const current = () => master.settings.config.listing;
  const amend = (changes: Partial<MatchConfig["listing"]>) =>
    master.moderation.amend({ listing: { ...current(), ...changes } });
  const text = (field: "title" | "description", name: string, maxLength: number): Sealed => ({
    names: [name],
    get: () => current()[field],
    set(value) {
      if (value.length > maxLength) throw misuse(`The ${name} may have at most ${maxLength} characters.`);
      amend({ [field]: value });
    },
  });
  return [
    text("title", "name", MAX_TITLE_LENGTH),
    text("description", "description", MAX_DESCRIPTION_LENGTH),
    {
      names: ["tags"],
      get: () =>
        current()
          .tags.map((tag) => (/\s/.test(tag) ? `"${tag}"` : tag))
          .join(" "),
      set(value) {
        const words = new Words(value);
        const tags: string[] = [];
        while (words.unread !== "") tags.push(words.need("a tag"));
        if (tags.length > MAX_TAGS || tags.some((tag) => tag.length > MAX_TAG_LENGTH)) {
          throw misuse(`Give at most ${MAX_TAGS} tags, of at most ${MAX_TAG_LENGTH} characters each.`);
        }
        amend({ tags });
      },
    },
    {
      names: ["visibility-public"],
      get: () => `${current().visibility === "public"}${publisher.refusal ? `. ${publisher.refusal.message}` : ""}`,
      set(value) {
        if (!readFlag(value)) return current().visibility === "public" && amend({ visibility: "invite" });
        if (!networking.connector) throw refusal("The host has no coordinator to be listed at.");
        return amend({
          visibility: "public",
          successorSecret: current().successorSecret ?? publisher.successorSecretFor(master.settings.config),
        });
      },
    },
    {
      names: ["visibility-lan"],
      get: () => `${current().isOnLan}`,
      set: (value) => amend({ isOnLan: readFlag(value) }),
    },
  ];
}
