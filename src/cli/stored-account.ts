import { createHash } from "node:crypto";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { decodeText } from "../base/decode-text.ts";
import { LockstrideError } from "../base/errors.ts";
import { parseJson } from "../base/text.ts";
import { type Credentials, isUsername } from "../connect/account-requests.ts";
import { parseCoordinatorUrl } from "../connect/coordinator-url.ts";
import { fileStorage } from "../platform/node/storage.ts";

const FORMAT_VERSION = 1;

/** What `lockstride login` kept for this coordinator: in `dataDir` if it is there, else in the user's own folder. */
export async function storedAccount(coordinator: string | URL, dataDir?: string): Promise<Credentials | undefined> {
  const inDataDir = dataDir === undefined ? undefined : await new LoginFile(coordinator, dataDir).read();
  return inDataDir ?? new LoginFile(coordinator).read();
}

/** One for each coordinator, so that a token can go to no other. */
export class LoginFile {
  readonly path: string;
  private readonly coordinator: string;
  private readonly name: string;

  constructor(
    coordinator: string | URL,
    private readonly folder = userFolder(),
  ) {
    this.coordinator = parseCoordinatorUrl(coordinator).href;
    this.name = `logins/${createHash("sha256").update(this.coordinator).digest("hex").slice(0, 32)}.json`;
    this.path = resolve(folder, this.name);
  }

  async read(): Promise<Credentials | undefined> {
    const bytes = await fileStorage(this.folder).read(this.name);
    if (!bytes) return undefined;
    const { version, coordinator, username, token } = Object(parseJson(decodeText(bytes, this.path)));
    if (version === FORMAT_VERSION && coordinator === this.coordinator && isUsername(username)) {
      if (typeof token === "string") return { coordinator: this.coordinator, username, token };
    }
    const problem = typeof version === "number" && version > FORMAT_VERSION ? "from a newer Lockstride" : "damaged";
    throw new LockstrideError("bad-file", `${this.path} is ${problem}. Run lockstride login again, or remove it.`);
  }

  write({ username, token }: Credentials): Promise<void> {
    const text = JSON.stringify({ version: FORMAT_VERSION, coordinator: this.coordinator, username, token }, null, 2);
    return fileStorage(this.folder).write(this.name, Buffer.from(`${text}\n`), { secret: true });
  }

  remove(): Promise<void> {
    return fileStorage(this.folder).remove(this.name);
  }
}

function userFolder(): string {
  const { XDG_CONFIG_HOME, APPDATA } = process.env;
  return join(XDG_CONFIG_HOME || APPDATA || join(homedir(), ".config"), "lockstride");
}
