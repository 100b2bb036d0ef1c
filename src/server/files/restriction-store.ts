import { createHash } from "node:crypto";
import { join } from "node:path";
import { messageOf } from "../../base/errors.ts";
import { CONFIG_COMMANDS } from "../../console/config.ts";
import type { CommandTable } from "../../console/request.ts";
import { readFlag, Words } from "../../console/words.ts";
import type { AnyGame } from "../../game/types.ts";
import type { HostOptions } from "../../options/options.ts";
import { fileStorage } from "../../platform/node/storage.ts";
import { JsonFile, readBytes } from "./json-file.ts";

const FILE_NAME = "server-restrictions.json";
const VERSION = 1;

type Host = HostOptions<AnyGame>;

interface Restriction {
  readonly names: readonly [string, ...string[]];
  /** The options that the console's value overrules. */
  given(host: Host): unknown;
  /** Nothing for a value that keeps nobody out. */
  options(value: string, host: Host): Host | undefined;
}

const RESTRICTIONS: readonly Restriction[] = [
  {
    names: ["password", "game-password"],
    given: ({ password }) => password ?? "",
    options: (password) => (password ? { password } : undefined),
  },
  {
    names: ["require-user-verification"],
    given: ({ verifiedOnly, coordinator, account }) => [!!verifiedOnly, !!(coordinator ?? account)],
    options: (value) => (readFlag(value) ? { verifiedOnly: true } : undefined),
  },
  {
    names: ["visibility-public"],
    given: ({ visibility }) => visibility ?? "",
    options: (value, { visibility }) =>
      visibility === "public" && !readFlag(value) ? { visibility: "invite" } : undefined,
  },
];

/** What `/config set` has done to keep people out. A restart, which may be a crash's, must not let them in. */
export class RestrictionStore {
  /** By the setting's name: its value, and a hash of the options that it overruled. */
  private readonly stored = new Map<string, { value: string; over: string }>();
  private readonly storage: ReturnType<typeof fileStorage>;

  constructor(
    folder: string,
    private readonly host: Host,
  ) {
    this.storage = fileStorage(folder);
    const path = join(folder, FILE_NAME);
    const bytes = readBytes(path);
    if (!bytes) return;
    const file = new JsonFile(path, bytes);
    const damaged = (): Error =>
      file.fault({ offset: 0 }, "this is damaged, or from a newer Lockstride. Update this one, or remove the file");
    const fields = file.root?.type === "object" ? file.fields(file.root) : undefined;
    if (fields?.get("version")?.value !== VERSION) throw damaged();
    for (const restriction of RESTRICTIONS) {
      const node = fields.get(restriction.names[0]);
      if (!node) continue;
      const entry = node.type === "object" ? file.fields(node) : undefined;
      const [value, over] = [entry?.get("value")?.value, entry?.get("over")?.value];
      if (typeof value !== "string" || typeof over !== "string") throw damaged();
      // A flag or a file that has changed since is the later word.
      if (over === this.hashOf(restriction)) this.stored.set(restriction.names[0], { value, over });
    }
  }

  get options(): Host {
    const each = RESTRICTIONS.map(
      ({ names, options }) => this.stored.has(names[0]) && options(this.stored.get(names[0])!.value, this.host),
    );
    return Object.assign({}, ...each);
  }

  get notices(): string[] {
    return [...this.stored.keys()].map((name) => `${name} is still as /config set left it.`);
  }

  commands(): CommandTable {
    const config = CONFIG_COMMANDS.config!;
    const run: typeof config.run = async (request) => {
      const words = new Words(request.words.unread);
      const reply = await config.run(request);
      const key = words.take("set") && words.need("a key").toLowerCase().replace(/[_.]/g, "-");
      const restriction = RESTRICTIONS.find(({ names }) => names.includes(key ?? ""));
      if (!restriction) return reply;
      return this.store(restriction, words.rest()).then(
        () => reply,
        (error) => `${reply}. It holds only until the server stops: ${messageOf(error)}`,
      );
    };
    return { config: { ...config, run } };
  }

  private store(restriction: Restriction, value: string): Promise<void> {
    const [name] = restriction.names;
    if (restriction.options(value, this.host)) this.stored.set(name, { value, over: this.hashOf(restriction) });
    else this.stored.delete(name);
    const text = JSON.stringify({ version: VERSION, ...Object.fromEntries(this.stored) }, null, 2);
    return this.storage.write(FILE_NAME, Buffer.from(`${text}\n`), { secret: true });
  }

  private hashOf({ given }: Restriction): string {
    return createHash("sha256")
      .update(JSON.stringify(given(this.host)))
      .digest("hex");
  }
}
