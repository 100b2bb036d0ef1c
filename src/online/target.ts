// Reads what `join` is given as its target.

import { LockstrideError } from "../base/errors.ts";
import { parseInvite } from "../connect/invite-code.ts";
import { isRecord } from "../game/field-spec.ts";
import { describe } from "../game/wording.ts";

export const DEFAULT_PORT = 7340;

/** An invite code, a join link, `"host:port"`, or an entry from `browse`. */
export type JoinTarget =
  | string
  | {
      readonly invite?: string | null | undefined;
      readonly coordinator?: string | null | undefined;
      readonly address?: string | null | undefined;
    };

interface InviteTarget {
  readonly code: string;
  readonly coordinator?: string | undefined;
}

interface AddressTarget {
  readonly host: string;
  readonly port: number;
  readonly secure: boolean;
}

const PORT_BY_SCHEME: Record<string, number> = { ws: 80, http: 80, wss: 443, https: 443 };
const TARGET = /^(?:(wss?|https?):\/\/)?(?:\[([0-9a-f:.]+(?:%[\w.-]+)?)\]|([\w.-]+))(?::(\d{1,5}))?\/?$/i;
const BARE_IPV6 = /^[0-9a-f]*(?::[0-9a-f.]*){2,7}$/i;

/** Besides what `JoinTarget` names, an address may be a host alone, or the URL of a server that serves the game's page. */
export function parseTarget(given: unknown): InviteTarget | AddressTarget {
  const entry = (isRecord(given) ? given : {}) as Exclude<JoinTarget, string>;
  const target = entry.invite ?? entry.address ?? given;
  const text = typeof target === "string" ? target.trim() : "";
  const invite = parseInvite(text);
  if (invite) return { code: invite.code, coordinator: entry.coordinator ?? invite.coordinator };
  const [, scheme, ipv6, name, digits] = TARGET.exec(text) ?? [];
  const host = ipv6 ?? name;
  const port = digits ? Number(digits) : (PORT_BY_SCHEME[scheme?.toLowerCase() ?? ""] ?? DEFAULT_PORT);
  if (host && host.length <= 253 && !/^\d+$/.test(host) && port >= 1 && port <= 0xffff) {
    return { host, port, secure: /s$/i.test(scheme?.replace(/^ws$/i, "") ?? "") };
  }
  const fix = BARE_IPV6.test(text)
    ? 'Put an IPv6 address in brackets, as in "[::1]:7340".'
    : 'Give an invite code of 12 characters, or "host:port", as in "192.168.1.20:7340", with a port from 1 to 65535.';
  throw new LockstrideError("invalid-address", `${describe(target)} is not the address of a match. ${fix}`);
}
