// Each code here is also the `code` of the client's error.

import { HttpError } from "../http.ts";

const CHALLENGE = { "www-authenticate": "Bearer" };

export function invalid(message: string): HttpError {
  return new HttpError(400, "invalid-option", message);
}

export function signedOut(): HttpError {
  return new HttpError(401, "signed-out", "This token is unknown, revoked or expired. Sign in again.", CHALLENGE);
}

export function wrongPassword(message = "The username or the password is wrong."): HttpError {
  return new HttpError(403, "wrong-password", message);
}

export function nameTaken(): HttpError {
  return new HttpError(409, "name-taken", "That username, or one that looks like it, is taken. Choose another.");
}

export function notAllowed(message: string): HttpError {
  return new HttpError(403, "not-allowed", message);
}

export function rateLimited(problem: string, seconds: number): HttpError {
  return new HttpError(429, "rate-limited", `${problem} Try again later.`, { "retry-after": String(seconds) });
}
