import type { Log } from "../../src/platform/node/log.ts";

export const silentLog: Log = { info() {}, warn() {}, error() {} };
