// Each URL is given to psql and to Lockstride, against a real server. They must agree on whether it is taken, and on TLS.

import { execFile } from "node:child_process";
import { appendFileSync, chownSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { sql } from "kysely";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { connectPostgres, isLastingFault } from "../../src/coordinator/accounts/postgres.ts";
import { makeCertificate } from "../support/certificate.ts";
import { type Postgres, query, startPostgres } from "../support/postgres.ts";

const HAS_TLS = "select ssl from pg_stat_ssl where pid = pg_backend_pid()";
const MODES = ["", "disable", "allow", "prefer", "require", "verify-ca", "verify-full"];
const roots = { none: "", right: "", wrong: "" };
let plain: Postgres;
let secure: Postgres;

beforeAll(async () => {
  [plain, secure] = await Promise.all([startPostgres(), startPostgres()]);
  const { folder } = secure;
  for (const name of ["tls_only", "plain_only"]) await query(secure.url, `create database ${name}`);
  await secure.stop();
  const { cert, key } = makeCertificate(folder, "localhost");
  Object.assign(roots, { right: cert, wrong: makeCertificate(folder, "other").cert });
  chownSync(key, statSync(folder).uid, statSync(folder).gid);
  appendFileSync(join(folder, "postgresql.conf"), `ssl = on\nssl_cert_file = '${cert}'\nssl_key_file = '${key}'\n`);
  const rules = ["hostssl tls_only", "hostnossl plain_only", "host postgres"];
  writeFileSync(join(folder, "pg_hba.conf"), rules.map((rule) => `${rule} all 127.0.0.1/32 trust\n`).join(""));
  await secure.start();
});
afterAll(() => Promise.all([plain.close(), secure.close()]));

async function byPsql(url: string) {
  const answer = await promisify(execFile)("psql", ["-XAtwc", HAS_TLS, url]).catch((error) => {
    if (error.code !== 2) throw error;
  });
  return answer ? { t: "tls", f: "plain" }[answer.stdout.trim()] : "refused";
}

async function byLockstride(url: string) {
  const database = connectPostgres(url, 30_000);
  try {
    return (await sql.raw(HAS_TLS).execute(database)).rows[0].ssl ? "tls" : "plain";
  } catch (error) {
    return isLastingFault(error) ? "refused" : error;
  } finally {
    await database.destroy();
  }
}

test.each([
  ["without TLS", () => `127.0.0.1:${plain.port}/postgres`, "none"],
  ["with a certificate of its own making", () => `localhost:${secure.port}/postgres`, "none"],
  ["that insists on TLS", () => `localhost:${secure.port}/tls_only`, "none"],
  ["that refuses TLS", () => `localhost:${secure.port}/plain_only`, "none"],
  ["whose certificate is known", () => `localhost:${secure.port}/postgres`, "right"],
  ["whose certificate is for another name", () => `127.0.0.1:${secure.port}/postgres`, "right"],
  ["whose certificate is not the known one", () => `localhost:${secure.port}/tls_only`, "wrong"],
])("every sslmode means what it does to psql, for a server %s", async (_, place, root) => {
  const outcomes = new Set();
  for (const mode of roots[root] ? MODES.slice(1) : MODES) {
    const parts = [mode && `sslmode=${mode}`, roots[root] && `sslrootcert=${roots[root]}`].filter(Boolean);
    const url = `postgres://lockstride@${place()}?${parts.join("&")}`;
    const expected = await byPsql(url);
    expect(await byLockstride(url), url).toBe(expected);
    outcomes.add(expected);
  }
  expect(outcomes.size).toBeGreaterThan(root === "wrong" ? 0 : 1);
});

test("psql's variables count, the driver's own no-verify still works, and a misspelt mode is refused", async () => {
  const url = `postgres://lockstride@localhost:${secure.port}/postgres`;
  expect(await byLockstride(`${url}?sslmode=no-verify`)).toBe("tls");
  expect(await byLockstride(`${url}?sslrootcert=system&sslmode=verify-full`)).toBe("refused");
  expect(() => connectPostgres(`${url}?sslmode=required`, 1)).toThrow(/sslmode must be one of/);
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv("PGSSLMODE", "verify-full");
  expect([await byLockstride(url), await byLockstride(`${url}?sslmode=require`)]).toEqual(["refused", "tls"]);
  vi.stubEnv("PGSSLROOTCERT", roots.right);
  expect(await byLockstride(url)).toBe("tls");
});
