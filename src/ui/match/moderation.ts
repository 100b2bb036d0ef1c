import type { AnyMatch } from "../events.ts";
import { isAdmin } from "../kit/match-screen.ts";

/** An admin may also be watching. */
export function mayModerate(match: AnyMatch): boolean {
  return isAdmin(match) || match.spectators.some(({ own, admin }) => own && admin);
}
