import type { Server } from "node:net";
import { invalidOption, LockstrideError } from "../base/errors.ts";
import { listenFailure } from "../platform/node/failures.ts";
import { listenTcp } from "../platform/node/tcp.ts";

export const LOOPBACK = "127.0.0.1";
export const DEFAULT_RCON_PORT = 27015;

export interface ListenAddress {
  readonly bind: string;
  readonly port: number;
}

export interface OpenPort extends ListenAddress {
  close(): Promise<void>;
}

/** Reads `ADDRESS` or `ADDRESS:PORT`, beside a port that may have been given by itself. */
export function splitAddress(
  address: string | undefined,
  port: number | undefined,
): { bind: string | undefined; port: number | undefined } {
  const [, bracketed, plain, digits] = /^(?:\[(.+)\]|([^:]+))(?::(\d+))?$/.exec(address ?? "") ?? [];
  const bind = bracketed ?? plain ?? address;
  if (digits === undefined) return { bind, port };
  if (Number(digits) > 0xffff) throw invalidOption(`The port in ${address} must be from 0 to 65535.`);
  if (port !== undefined && port !== Number(digits)) {
    throw invalidOption(`The address ${address} and the port ${port} disagree. Give the port once.`);
  }
  return { bind, port: Number(digits) };
}

/** Resolves to the port. `purpose` tells the operator which of the server's ports failed. */
export async function listenAt(server: Server, { bind, port }: ListenAddress, purpose: string): Promise<number> {
  try {
    return await listenTcp(server, bind, port);
  } catch (cause) {
    const { code, message } = listenFailure(cause, port, bind);
    throw new LockstrideError(code, `${purpose} cannot start. ${message}`, { cause });
  }
}
