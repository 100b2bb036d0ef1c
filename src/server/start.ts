import { readFile } from "node:fs/promises";
import { LockstrideError, messageOf } from "../base/errors.ts";
import type { Platform } from "../base/platform.ts";
import { rulebookOf } from "../game/rulebook.ts";
import type { AnyGame } from "../game/types.ts";
import type { Machine } from "../lockstep/machine.ts";
import { Master } from "../lockstep/master/master.ts";
import type { Credentials } from "../match/account.ts";
import { hostMatch } from "../match/host.ts";
import { LiveMatch } from "../match/live-match.ts";
import type { Match } from "../match/match.ts";
import type { HostOptions } from "../match/options.ts";
import { signInWith } from "../match/sign-in.ts";
import type { OperatorConsole, Wiring } from "../match/wiring.ts";
import type { Log } from "../platform/node/log.ts";
import { nodePlatform } from "../platform/node/platform.ts";
import { adviceOn } from "./advice.ts";
import { autosaveSettings } from "./autosave-settings.ts";
import { findSettings } from "./files/find.ts";
import { KeptLists } from "./files/kept-lists.ts";
import { KeptRestrictions } from "./files/kept-restrictions.ts";
import { readSettingsFile } from "./files/settings-file.ts";
import { type Keeper, openKeeper } from "./keeper/keeper.ts";
import { logMatch, logRecord, serverLog } from "./logs.ts";
import { type Monitor, openMonitor } from "./monitor.ts";
import { checkServeOptions, type ServeOptions } from "./options.ts";
import { type Plan, planOf } from "./plan.ts";
import type { OpenPort } from "./ports.ts";
import { openRcon } from "./rcon/listener.ts";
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
  private readonly plan: Plan<G>;
  private readonly dataDir: string | undefined;
  private readonly kept: KeptLists;
  private readonly restrictions: KeptRestrictions | undefined;
  private hasListFailed = false;
  private keeper: Keeper | undefined;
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
    this.plan = planOf(options, path === undefined ? undefined : readSettingsFile(path));
    if (path) this.log.info(`settings from ${path}`, { event: "settings", path });
    for (const notice of this.plan.notices) this.log.warn(notice);
    this.kept = new KeptLists(folders, this.log);
    const { lists } = this.kept;
    const keep = lists.keep!;
    lists.keep = (name) =>
      keep(name).catch((error) => {
        this.hasListFailed = true;
        throw error;
      });
    this.restrictions =
      this.dataDir === undefined
        ? undefined
        : new KeptRestrictions(this.dataDir, this.plan.host as HostOptions<AnyGame>);
    for (const notice of this.restrictions?.notices ?? []) this.log.warn(notice);
    for (const advice of adviceOn(this.plan, this.kept.lists)) this.log.warn(advice);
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

  /** `door` says who asks, for the log. A refusal rejects, as `not-allowed`. */
  async console(line: string, door: string): Promise<string> {
    await this.opening;
    if (this.isStopping) throw new LockstrideError("closed", "The server has stopped.");
    return this.operator!(line, door);
  }

  async close(): Promise<Error | undefined> {
    this.stopFor(undefined);
    return this.ended;
  }

  /** The game's port comes last, so that no player meets a server which then fails to start. */
  private async open(): Promise<void> {
    const { game, options, plan, log, kept, dataDir } = this;
    let save = options.startServer === undefined ? options.save : await readSave(options.startServer);
    const given = save;
    if (dataDir !== undefined) {
      const { fresh, restore } = options;
      const { autosaveMs, autosaveSlots } = plan;
      const isDefault = this.extras.isDefaultFolder;
      this.keeper = await openKeeper({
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
      save = this.keeper.save;
    }
    if (plan.metrics) this.monitor = await openMonitor(plan.metrics, () => this.keeper?.fault ?? kept.fault);
    if (plan.rcon) this.rcon = await openRcon({ ...plan.rcon, log, console: (line, door) => this.console(line, door) });
    const account = options.account ?? (await this.account().catch(explainAccount));
    await kept.bind();
    // A world that is recovered from a save of its own goes on, as after any restart.
    const lobby =
      plan.host.lobby ?? (given && save && Buffer.compare(new Uint8Array(given), save) === 0 ? undefined : false);
    const hostOptions = { ...plan.host, ...(this.restrictions?.options as HostOptions<G>), save, lobby, account };
    const hosting = hostMatch(game, hostOptions, this.platform(), this.wiring());
    this.match = await hosting.catch(explainAccount);

    const match = this.match as unknown as Match<AnyGame>;
    // The code "closed" comes of `match.leave()`, which is no failure.
    match.on("closed", (_, error) => this.stopFor(error.code === "closed" ? undefined : error));
    logMatch(log, match);
    const commands = { ...this.restrictions?.commands(), ...(this.keeper && worldCommands(this.keeper)) };
    LiveMatch.consoleOf(match as LiveMatch).add(commands);
    this.monitor?.watch(match);
    kept.watch();
    await this.keeper?.started();
  }

  private async account(): Promise<Credentials | undefined> {
    const { login, isRegistered } = this.plan;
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

  private wiring(): Wiring {
    const { keeper } = this;
    return {
      ...this.plan.wiring,
      lists: this.kept.lists,
      settings: autosaveSettings(keeper),
      quit: () => this.stopFor(undefined),
      record: (record) => {
        logRecord(this.log, record);
        this.monitor?.count(record);
      },
      attach: (machine, operator) => {
        this.operator = operator;
        this.kept.onEdit = () => machine.work(() => enforceLists(machine));
        keeper?.attach(machine);
      },
      resume: (...args) => keeper?.resume(...args) ?? false,
    };
  }

  /** Takes every step, whichever fails. */
  private async stop(cause: Error | undefined): Promise<Error | undefined> {
    this.isStopping = true;
    const steps = [
      () => this.rcon?.close(),
      () => this.kept.close(),
      () => this.keeper?.close().catch((error) => (this.unsaved = error)),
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
    const listFault = this.hasListFailed && this.kept.fault;
    if (listFault) this.unsaved ??= new LockstrideError("storage", `The stop could not save a list. ${listFault}`);
    if (failure && this.unsaved) this.log.error(this.unsaved.message);
    return failure ?? this.unsaved;
  }
}

function enforceLists({ role }: Machine): void {
  if (role instanceof Master) role.house.enforceLists();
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
