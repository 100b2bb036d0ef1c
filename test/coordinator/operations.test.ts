import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Command } from "commander";
import { afterEach, describe, expect, test, vi } from "vitest";
import { withEnvironment } from "../../src/cli/flags.ts";
import { addServiceFlags } from "../../src/cli/service.ts";
import { loadSecret } from "../../src/coordinator/secret.ts";
import { createLog, type LogFormat } from "../../src/platform/node/log.ts";
import { emptyFolder } from "../cli/processes.ts";
import { ask, coordinator, LISTING, Machine } from "./rig.ts";

describe("the log", () => {
  const HOSTILE = 'a\nb\u001b[2J\u009b\u202e"';
  function logged(format: LogFormat, message: string, fields: object): string {
    let text = "";
    createLog({ format, write: (line) => (text += line) }).warn(message, fields);
    expect(text).toMatch(/^[ -~]+\n$/);
    return text;
  }

  test("keeps users' text on its line and harmless, for people", () => {
    const line = logged("text", HOSTILE, { port: 1, name: HOSTILE, none: undefined, seats: [1] });
    expect(line).toMatch(/^\S+Z WARN /);
    expect(line).toContain(' a b[2J" port=1 name="a\\nb\\u001b[2J\\u009b\\u202e\\"" seats=[1]\n');
  });

  test("keeps it whole as JSON, and shows no more of an error than its stack", () => {
    const error = Object.assign(new Error("refused"), { password: "hunter2" });
    const line = JSON.parse(logged("json", "100%s", { name: HOSTILE, error }));
    expect(line).toEqual({ level: "warn", time: expect.any(String), msg: "100%s", name: HOSTILE, error: error.stack });
  });
});

describe("flags from the environment", () => {
  afterEach(() => void vi.unstubAllEnvs());
  function parsed(environment: Record<string, string>, ...args: string[]) {
    for (const [name, value] of Object.entries(environment)) vi.stubEnv(`LOCKSTRIDE_${name}`, value);
    const command = new Command().exitOverride().configureOutput({ writeErr() {} });
    addServiceFlags(command, 1).option("--no-relay").option("--turn <url...>");
    withEnvironment(command).action(() => {});
    return command.parse(args, { from: "user" }).opts();
  }

  test.each([
    [
      { PORT: "7", LOG_FORMAT: "json" },
      { port: 7, logFormat: "json" },
    ],
    [{ PORT: "", BIND: " " }, {}],
    [
      { TRUST_PROXY: "true", NO_RELAY: "1" },
      { trustProxy: true, relay: false },
    ],
    [{ TRUST_PROXY: "2", NO_RELAY: "false" }, { trustProxy: 2 }],
    [{ TRUST_PROXY: "off" }, { trustProxy: false }],
    [{ TURN: "turn:a, turn:b," }, { turn: ["turn:a", "turn:b"] }],
  ])("%j", (environment, options) => {
    expect(parsed(environment)).toEqual({ port: 1, logFormat: "text", relay: true, ...options });
  });

  test("give way to the command line, and are refused by name", () => {
    expect(parsed({ PORT: "7", TURN: "a" }, "--port", "8", "--turn", "b")).toMatchObject({ port: 8, turn: ["b"] });
    expect(() => parsed({ NO_RELAY: "maybe" })).toThrow(/LOCKSTRIDE_NO_RELAY is invalid. Give true or false/);
    expect(() => parsed({ PORT: "seven" })).toThrow(/LOCKSTRIDE_PORT/);
  });
});

describe("the secret", () => {
  test("is one for all who start on a folder at once, and only its owner may read it", async () => {
    const folder = join(emptyFolder(), "new");
    const secrets = await Promise.all(Array.from({ length: 8 }, () => loadSecret(undefined, folder)));
    expect(new Set(secrets.map(String)).size).toBe(1);
    expect(readdirSync(folder)).toEqual(["secret.json"]);
    expect(statSync(join(folder, "secret.json")).mode & 0o777).toBe(0o600);
    expect(await loadSecret(undefined, undefined)).not.toEqual(await loadSecret(undefined, undefined));
    expect(String(await loadSecret("given", folder))).toBe("given");
  });

  test.each(["", '{"version":1,"secret":hunter2}', '{"version":2,"secret":"hunter2 hunter2 hunter2"}', "null"])(
    "in a file of %j is refused, unquoted, and left alone",
    async (text) => {
      const folder = emptyFolder();
      writeFileSync(join(folder, "secret.json"), text);
      const refusal = { code: "bad-file", message: expect.not.stringContaining("hunter2") };
      await expect(loadSecret(undefined, folder)).rejects.toMatchObject(refusal);
      expect(readFileSync(join(folder, "secret.json"), "utf8")).toBe(text);
    },
  );
});

describe("a coordinator's health", () => {
  test("and its metrics are on the main port, ahead of a page", async () => {
    const service = await coordinator({}, { fallback: (_, response) => response.end("page") });
    await new Machine(service).register({ seats: ["a", "b", "c"] });
    await new Machine(service).register({ listing: { ...LISTING, isPublic: false } });
    const statuses = ["healthz", "readyz", "v1/games", "v1/made-up"].map((path) => ask(service, path));
    expect((await Promise.all(statuses)).map(({ status }) => status)).toEqual([200, 200, 400, 404]);
    const lines = (await (await fetch(`${service.url}/metrics`)).text()).split("\n");
    expect(lines).toEqual(
      expect.arrayContaining([
        'lockstride_games{visibility="public"} 1',
        'lockstride_games{visibility="invite"} 1',
        'lockstride_players{visibility="public"} 3',
        "lockstride_machines 2",
        'lockstride_request_duration_seconds_count{route="/v1/games",status="400"} 1',
        'lockstride_request_duration_seconds_count{route="other",status="404"} 1',
      ]),
    );
  });

  test("but not for a request that a proxy has passed on", async () => {
    const { url } = await coordinator();
    for (const name of ["forwarded", "x-forwarded-for", "x-real-ip"]) {
      expect((await fetch(`${url}/metrics`, { headers: { [name]: "192.0.2.7" } })).status).toBe(404);
    }
  });

  test("stays there when the metrics are moved", async () => {
    const service = await coordinator({ metricsPort: 0 });
    expect([(await ask(service, "healthz")).status, (await ask(service, "metrics")).status]).toEqual([200, 404]);
    expect(await (await fetch(`http://127.0.0.1:${service.metricsPort}/metrics`)).text()).toContain("lockstride_games");
    await expect(coordinator({ metricsPort: service.metricsPort })).rejects.toMatchObject({ code: "port-in-use" });
  });
});
