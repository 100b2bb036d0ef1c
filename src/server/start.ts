import { readFile } from "node:fs/promises";
import type { Credentials } from "../accounts/account.ts";
import { signInWith } from "../accounts/sign-in.ts";
import { LockstrideError, messageOf } from "../base/errors.ts";
import type { Platform } from "../base/platform.ts";
import type { OperatorConsole } from "../console/hooks.ts";
import { rulebookOf } from "../game/rulebook.ts";
import type { AnyGame } from "../game/types.ts";
import { hostMatch } from "../match/host.ts";
import { LiveMatch } from "../match/live-match.ts";
import type { Match } from "../match/match.ts";
import type { ServerHooks } from "../match/server-hooks.ts";
import type { HostOptions } from "../options/options.ts";
import type { Log } from "../platform/node/log.ts";
import { nodePlatform } from "../platform/node/platform.ts";
import { autosaveSettings } from "./autosave-settings.ts";
import { resolveConfig, type ServerConfig } from "./config.ts";
import { configWarnings } from "./config-warnings.ts";
import { findSettings } from "./files/find.ts";
import { ListStore } from "./files/list-store.ts";
import { RestrictionStore } from "./files/restriction-store.ts";
import { readSettingsFile } from "./files/settings-file.ts";
import { logMatch, logRecord, serverLog } from "./logs.ts";
import { type Monitor, openMonitor } from "./monitor.ts";
import { checkServeOptions, type ServeOptions } from "./options.ts";
import type { OpenPort } from "./ports.ts";
import { openRcon } from "./rcon/listener.ts";
import { openWorldStore } from "./store/open.ts";
import type { WorldStore } from "./store/world-store.ts";
import { worldCommands } from "./world-commands.ts";

/** What the command line adds to `serve`. */
interface Extras {
  /** Is asked if the server uses a coordinator, and neither its options nor its settings name an account. */
  findAccount?(coordinator: string, dataDir: string | undefined): Promise<Credentials | undefined>;
  /** `dataDir` is a default folder, which the caller has locked. */
  readonly isDefaultFolder?: boolean;
}

/** A server's parts, from their start to their end. */
export class RunningServer<G extends AnyGame> {
  readonly log: Log;
  /** Resolves once everything is closed, to the failure that was the cause, if any. */
  readonly ended: Promise<Error | undefined>;
  match!: Match<G>;
  rcon: OpenPort | undefined;
  monitor: Monitor | undefined;
  /** Why the stop could not save. */
  unsaved: Error | undefined;
  private readonly config: ServerConfig<G>;
  private readonly dataDir: string | undefined;
  private readonly listStore: ListStore;
  private readonly restrictions: RestrictionStore | undefined;
  private hasListFailed = false;
  private store: WorldStore | undefined;
  private signOut: (() => Promise<void>) | undefined;
  private operator: OperatorConsole | undefined;
  private opening: Promise<void> | undefined;
  private isStopping = false;
  private stopFor!: (failure: Error | undefined) => void;

  /** Reads and checks every file, and writes none. */
  private constructor(
    private readonly game: G,
    private readonly options: ServeOptions<G>,
    private readonly extras: Extras,
  ) {
    rulebookOf(game);
    checkServeOptions(options);
    this.log = serverLog(options.logFormat);
    // A simulated machine's data folder is not on this disk.
    this.dataDir = options.platform ? undefined : options.dataDir;
    const folders = { ...options, dataDir: this.dataDir };
    const path = findSettings(folders);
    this.config = resolveConfig(options, path === undefined ? undefined : readSettingsFile(path));
    if (path) this.log.info(`settings from ${path}`, { event: "settings", path });
    for (const notice of this.config.notices) this.log.warn(notice);
    this.listStore = new ListStore(folders, this.log);
    const { lists } = this.listStore;
    const keep = lists.keep!;
    lists.keep = (name) =>
      keep(name).catch((error) => {
        this.hasListFailed = true;
        throw error;
      });
    this.restrictions =
      this.dataDir === undefined
        ? undefined
        : new RestrictionStore(this.dataDir, this.config.host as HostOptions<AnyGame>);
    for (const notice of this.restrictions?.notices ?? []) this.log.warn(notice);
    for (const advice of configWarnings(this.config, this.listStore.lists)) this.log.warn(advice);
    this.ended = new Promise<Error | undefined>((resolve) => (this.stopFor = resolve)).then((cause) =>
      this.stop(cause),
    );
  }

  static async start<G extends AnyGame>(
    game: G,
    options: ServeOptions<G>,
    extras: Extras = {},
  ): Promise<RunningServer<G>> {
    const server = new RunningServer(game, options, extras);
    server.opening = server.open();
    await server.opening.catch(async (error) => {
      await server.close();
      throw error;
    });
    return server;
  }

  /** `source` says who asks, for the log. A refusal rejects, as `not-allowed`. */
  async console(line: string, source: string): Promise<string> {
    await this.opening;
    if (this.isStopping) throw new LockstrideError("closed", "The server has stopped.");
    return this.operator!(line, source);
  }

  async close(): Promise<Error | undefined> {
    this.stopFor(undefined);
    return this.ended;
  }

  /** The game's port comes last, so that no player meets a server which then fails to start. */
  private async open(): Promise<void> {
    const { game, options, config, log, listStore, dataDir } = this;
    let save = options.startServer === undefined ? options.save : await readSave(options.startServer);
    const given = save;
    if (dataDir !== undefined) {
      const { fresh, restore } = options;
      const { autosaveMs, autosaveSlots } = config;
      const isDefault = this.extras.isDefaultFolder;
      this.store = await openWorldStore({
        game,
        dataDir,
        log,
        autosaveMs,
        autosaveSlots,
        save,
        fresh,
        restore,
        isDefault,
      });
      save = this.store.save;
    }
    if (config.metrics) this.monitor = await openMonitor(config.metrics, () => this.store?.fault ?? listStore.fault);
    if (config.rcon)
      this.rcon = await openRcon({ ...config.rcon, log, console: (line, source) => this.console(line, source) });
    const account = options.account ?? (await this.account().catch(explainAccount));
    await listStore.bind();
    // A world that is recovered from a save of its own goes on, as after any restart.
    const lobby =
      config.host.lobby ?? (given && save && Buffer.compare(new Uint8Array(given), save) === 0 ? undefined : false);
    const hostOptions = { ...config.host, ...(this.restrictions?.options as HostOptions<G>), save, lobby, account };
    const hosting = hostMatch(game, hostOptions, this.platform(), this.hooks());
    this.match = await hosting.catch(explainAccount);

    const match = this.match as unknown as Match<AnyGame>;
    // `match.leave()` is no failure. An internal error has the same code, and a cause.
    match.on("closed", (_, error) => this.stopFor(error.code === "closed" && !error.cause ? undefined : error));
    logMatch(log, match);
    const commands = { ...this.restrictions?.commands(), ...(this.store && worldCommands(this.store)) };
    LiveMatch.partsOf(match).console.add(commands);
    this.monitor?.watch(match);
    listStore.watch();
    await this.store?.started();
  }

  private async account(): Promise<Credentials | undefined> {
    const { login, isRegistered } = this.config;
    if (!isRegistered) return undefined;
    const coordinator = String(this.options.coordinator);
    if (!login) return this.extras.findAccount?.(coordinator, this.options.dataDir);
    const { username, token, password } = login;
    if (token) return { coordinator, username, token };
    const account = await signInWith({ coordinator, username, password }, nodePlatform);
    // Or each start would leave one more token valid.
    this.signOut = () => account.signOut().catch(() => {});
    return account;
  }

  private platform(): Platform {
    if (!this.options.logFormat) return nodePlatform;
    return { ...nodePlatform, warn: (message, cause) => this.log.warn(message, { cause }) };
  }

  private hooks(): ServerHooks {
    const { store } = this;
    return {
      ...this.config.hooks,
      lists: this.listStore.lists,
      settings: autosaveSettings(store),
      quit: () => this.stopFor(undefined),
      record: (record) => {
        logRecord(this.log, record);
        this.monitor?.count(record);
      },
      ...store?.hooks,
      attach: (match, operator) => {
        const { peer } = match;
        this.operator = operator;
        this.listStore.onEdit = () => peer.context.clock.dispatch(() => peer.master?.parts.moderation.enforceLists());
        store?.hooks.attach(match, operator);
      },
    };
  }

  /** Takes every step, whichever fails. */
  private async stop(cause: Error | undefined): Promise<Error | undefined> {
    this.isStopping = true;
    const steps = [
      () => this.rcon?.close(),
      () => this.listStore.close(),
      () => this.store?.close().catch((error) => (this.unsaved = error)),
      () => this.match?.leave(),
      () => this.signOut?.(),
      () => this.monitor?.close(),
    ];
    let failure = cause;
    for (const step of steps) {
      try {
        await step();
      } catch (error) {
        failure ??= error as Error;
      }
    }
    // A file that an edit has broken is no loss, unless the console has changed that list.
    const listFault = this.hasListFailed && this.listStore.fault;
    if (listFault) this.unsaved ??= new LockstrideError("storage", `The stop could not save a list. ${listFault}`);
    if (failure && this.unsaved) this.log.error(this.unsaved.message);
    return failure ?? this.unsaved;
  }
}

function readSave(path: string): Promise<Uint8Array> {
  return readFile(path).catch((cause) => {
    throw new LockstrideError("bad-file", `Cannot read the save ${path} (${messageOf(cause)}).`, { cause });
  });
}

function explainAccount(cause: unknown): never {
  if (!(cause instanceof LockstrideError) || !["signed-out", "unverified", "wrong-password"].includes(cause.code))
    throw cause;
  const advice =
    "The server needs an account at this coordinator, which is not a factorio.com one: username with token or " +
    "password in the settings, or the one that lockstride login has kept.";
  throw new LockstrideError(cause.code, `${cause.message} ${advice}`, { cause });
}
