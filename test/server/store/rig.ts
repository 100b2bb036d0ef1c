import { cpSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as nextTask } from "node:timers/promises";
import { onTestFinished } from "vitest";
import { hostMatch } from "../../../src/match/host.ts";
import { openWorldStore } from "../../../src/server/store/open.ts";
import { worldCommands } from "../../../src/server/world-commands.ts";
import { emptyFolder } from "../../cli/processes.ts";
import { Table } from "../../match/harness.ts";
import { addConsoleCommands } from "../../support/probe.ts";

export function memoryLog() {
  const lines: string[] = [];
  const at = (level: string) => (message: string) => void lines.push(`${level}: ${message}`);
  return { lines, info: at("info"), warn: at("warn"), error: at("error") };
}

/** A server on the simulated network, in virtual time, whose data folder is on the real disk. */
export class Site extends Table {
  folder = emptyFolder();
  log = memoryLog();
  server;
  store;

  get journal() {
    return join(this.folder, "world.journal");
  }

  get said() {
    return this.log.lines.join("\n");
  }

  get epoch() {
    return this.server.stats.epoch;
  }

  async start({
    game = this.game,
    save,
    fresh,
    restore,
    isDefault,
    autosaveMs = 0,
    autosaveSlots = 3,
    house,
    ...options
  } = {}) {
    this.log = memoryLog();
    const store = await openWorldStore({
      game,
      dataDir: this.folder,
      log: this.log,
      autosaveMs,
      autosaveSlots,
      save,
      fresh,
      restore,
      isDefault,
    });
    onTestFinished(() => store.close().catch(() => {}));
    const hooks = { house, ...store.hooks };
    const beginning = { save: store.save, lobby: save ? undefined : false };
    const hosting = { dedicated: true, identity: "secret of the server", seed: 1, ...beginning, ...options };
    this.store = store;
    this.server = await this.network.run(hostMatch(game, hosting, this.machine("server"), hooks));
    await store.started();
    addConsoleCommands(this.server, worldCommands(store));
    return Object.assign(this.server, { machineName: "server" });
  }

  enter(name, options = {}, game = this.game) {
    return this.join(name, { identity: `secret of ${name}`, ...options }, this.server, game);
  }

  /** Goes on with a copy of the folder as it is at this moment, which is what kill -9 leaves. */
  async kill() {
    this.machine("server").crash();
    const copy = emptyFolder();
    cpSync(this.folder, copy, { recursive: true, preserveTimestamps: true, filter: (path) => !path.endsWith(".lock") });
    this.folder = copy;
    // A killed server saves nothing.
    this.store.hasStarted = false;
    await this.store.close();
  }

  async stop() {
    await this.store.close();
    await this.network.run(this.server.leave());
  }

  /** Types a console line, and waits for the disk as well as for virtual time. */
  async type(line) {
    const reply = await this.server.console(line);
    await this.play(200);
    return reply;
  }

  /** Moves time, and lets the disk keep up with it. */
  async play(ms) {
    for (let left = ms; left > 0; left -= 500) {
      await this.advance(Math.min(500, left));
      while (this.store.writing) await nextTask();
    }
  }

  /** Every file but locks, with its bytes and its time. */
  files() {
    const names = readdirSync(this.folder, { recursive: true }).filter((name) =>
      statSync(join(this.folder, name)).isFile(),
    );
    const describe = (path) => `${statSync(path).mtimeMs} ${readFileSync(path, "base64")}`;
    return Object.fromEntries(names.sort().map((name) => [name, describe(join(this.folder, name))]));
  }

  aside() {
    const names = Object.keys(this.files()).filter((name) => /^aside.*journal$/.test(name));
    return names.map((name) => readFileSync(join(this.folder, name)));
  }
}
