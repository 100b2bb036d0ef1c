import { accessSync, constants, existsSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { LockstrideError, messageOf } from "../../base/errors.ts";
import { parseCoordinatorUrl } from "../../connect/coordinator-url.ts";
import type { AnyGame } from "../../game/types.ts";
import type { Ban, List, ListName, Person } from "../../lockstep/shared/access-lists.ts";
import { AccessLists } from "../../lockstep/shared/access-lists.ts";
import type { HostOptions } from "../../options/options.ts";
import type { Log } from "../../platform/node/log.ts";
import type { ServerOptions } from "../options.ts";
import { findFile } from "./find.ts";
import { JsonFile, readBytes } from "./json-file.ts";
import { type Edit, ListFile } from "./list-file.ts";
import type { Entry } from "./list-format.ts";
import { NameBinder, type RightsList } from "./name-binder.ts";
import { NameBindings } from "./name-bindings.ts";
import { replaceFile } from "./replace-file.ts";

const POLL_MS = 1000;
/** How long a start waits for the coordinator to say whose the listed names are. */
const FIRST_ANSWER_MS = 2000;
/** Some file systems round a file's date down by this much. */
const DATE_STEP_MS = 2000;
/** Holds what the console has switched and Factorio's files have no place for. */
const STATE_FILE = "server-state.json";
const STATE_VERSION = 1;
const BINDINGS_FILES = { admins: "server-adminlist.json.accounts", allowed: "server-whitelist.json.accounts" };

type Options = ServerOptions & Pick<HostOptions<AnyGame>, "dataDir" | "coordinator" | "account">;

/** The bans, admins, whitelist and mutes, each kept in step with its file. No list is written until it changes. */
export class ListStore {
  readonly lists: AccessLists;
  /** Called after an edit of a file, or the coordinator's answer, has changed a list. */
  onEdit: (() => void) | undefined;
  private readonly files = new Map<ListName, ListFile>();
  private readonly bindings = new Map<RightsList, NameBindings>();
  private readonly binder: NameBinder | undefined;
  private bindingsFault: string | undefined;
  private readonly statePath: string | undefined;
  private timer: NodeJS.Timeout | undefined;
  /** The latest of the writes and polls, which take turns. */
  private work: Promise<unknown> = Promise.resolve();
  private polling: Promise<void> | undefined;

  constructor(
    options: Options,
    private readonly log: Log,
  ) {
    const bans = this.read("bans", "server-banlist.json", options.serverBanlist, options) as Ban[];
    const admins = this.read("admins", "server-adminlist.json", options.serverAdminlist, options) as Person[];
    const allowed = this.read("allowed", "server-whitelist.json", options.serverWhitelist, options) as Person[];
    const muted = this.read("muted", "server-mutelist.json", undefined, options) as Person[];
    this.statePath = findFile(STATE_FILE, options);
    const wasOn = this.statePath === undefined ? undefined : readWhitelistSwitch(this.statePath);
    const isAllowListOn = options.useServerWhitelist ?? wasOn ?? allowed.length > 0;
    this.lists = new AccessLists({ bans, admins, allowed, muted, isAllowListOn });
    this.lists.keep = (name) => this.enqueue(() => this.keep(name));

    const coordinator = options.coordinator ?? options.account?.coordinator;
    if (coordinator === undefined) return;
    for (const name of ["admins", "allowed"] as const) {
      const path = this.files.get(name)?.path;
      if (path === undefined) continue;
      const folder = options.dataDir ?? dirname(path);
      const own = resolve(folder, options.dataDir === undefined ? `${basename(path)}.accounts` : BINDINGS_FILES[name]);
      this.bindings.set(name, new NameBindings(own, this.lists[name]));
      this.follow(name);
    }
    this.binder = new NameBinder(parseCoordinatorUrl(String(coordinator)), this.bindings, log, () => this.onEdit?.());
  }

  /** Finds the accounts of the listed names. If the coordinator is away, `poll` asks again. */
  async bind(): Promise<void> {
    if (!this.binder) return;
    const timeout = new AbortController();
    await Promise.race([this.binder.ask(), sleep(FIRST_ANSWER_MS, undefined, { signal: timeout.signal })]);
    timeout.abort();
    await this.enqueue(() => this.saveBindings());
  }

  get fault(): string | undefined {
    return [...this.files.values()].find((file) => file.fault)?.fault;
  }

  watch(): void {
    this.timer = setInterval(() => this.poll(), POLL_MS).unref();
  }

  /** Takes in edits, and tries failed writes again. */
  poll(): Promise<void> {
    this.polling ??= this.enqueue(() => this.pollFiles()).finally(() => {
      this.polling = undefined;
      void this.binder?.ask();
    });
    return this.polling;
  }

  async close(): Promise<void> {
    this.binder?.stop();
    if (!this.timer) return;
    clearInterval(this.timer);
    this.onEdit = undefined;
    await this.enqueue(() => this.pollFiles());
  }

  private enqueue(job: () => Promise<void>): Promise<void> {
    const done = this.work.then(job);
    this.work = done.catch(() => {});
    return done;
  }

  private read(name: ListName, usualName: string, given: string | undefined, options: Options): readonly Entry[] {
    const path = given === undefined ? findFile(usualName, options) : resolve(given);
    if (path === undefined) return [];
    const file = new ListFile(path, name, (edit) => this.edited(name, path, edit));
    this.files.set(name, file);
    const folder = dirname(path);
    if (given !== undefined && !file.exists) {
      if (!existsSync(folder) && folder !== resolve(options.dataDir ?? ".")) {
        throw new LockstrideError("bad-file", `There is no folder ${folder} for ${path}. Check the path.`);
      }
      this.log.warn(`There is no file ${path} yet, so that list starts empty.`);
    }
    if (file.isBlank) this.log.warn(`${path} is blank, so that list starts empty.`);
    if (file.exists && !isWritable(folder)) {
      this.log.warn(`This user may not write to ${folder}, so the console's changes to ${path} will not last.`);
    }
    return file.entries;
  }

  private async keep(name: ListName): Promise<void> {
    this.follow(name);
    // The switch goes first: a whitelist that has names and no stored switch would start as on.
    try {
      if (name === "allowed" && this.statePath) {
        const state = { version: STATE_VERSION, whitelist: this.lists.isAllowListOn };
        await replaceFile(this.statePath, Buffer.from(`${JSON.stringify(state)}\n`));
      }
      await this.bindings.get(name as RightsList)?.keep();
    } finally {
      await this.files.get(name)?.keep(this.lists[name] as List<Entry>);
    }
  }

  private async pollFiles(): Promise<void> {
    for (const [name, file] of this.files) {
      const { fault } = file;
      try {
        await file.poll(this.lists[name] as List<Entry>);
        if (fault && !file.fault) this.log.info(`${file.path} is in step again`, { event: "list", path: file.path });
      } catch (error) {
        if (file.fault !== fault) this.log.error(`${messageOf(error)} The server goes on with the list that it has.`);
      }
    }
    await this.saveBindings();
  }

  private async saveBindings(): Promise<void> {
    try {
      for (const bindings of this.bindings.values()) await bindings.keep();
      this.bindingsFault = undefined;
    } catch (error) {
      const fault = `${messageOf(error)} After a restart, a listed name stands for the account that had it at the list's date.`;
      if (!this.bindingsFault) this.log.warn(fault);
      this.bindingsFault = fault;
    }
  }

  private follow(name: ListName): void {
    const writtenAt = this.files.get(name)?.writtenAt ?? 0;
    this.bindings.get(name as RightsList)?.follow(Math.min(Date.now(), Math.ceil(writtenAt) + DATE_STEP_MS));
  }

  private edited(name: ListName, path: string, edit: Edit): void {
    this.follow(name);
    this.log.info(`${path} was edited: ${edit.added} added, ${edit.removed} removed`, { event: "list", path, ...edit });
    // Not in the middle of a console command.
    queueMicrotask(() => this.onEdit?.());
  }
}

function readWhitelistSwitch(path: string): boolean | undefined {
  const bytes = readBytes(path);
  if (!bytes) return undefined;
  const file = new JsonFile(path, bytes);
  const fields = file.root?.type === "object" ? file.fields(file.root) : undefined;
  const whitelist = fields?.get("whitelist");
  if (fields?.get("version")?.value !== STATE_VERSION || !whitelist) {
    throw file.fault({ offset: 0 }, "this is damaged, or from a newer Lockstride. Update this one, or remove the file");
  }
  return file.boolean(whitelist, "whitelist");
}

function isWritable(folder: string): boolean {
  try {
    accessSync(folder, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}
