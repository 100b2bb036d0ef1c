// The rule for an account's password, which the coordinator enforces and the screens tell beforehand.

export const MIN_PASSWORD_LENGTH = 8;
export const MAX_PASSWORD_LENGTH = 1000;
