import { InvalidArgumentError, Option } from "commander";

const DEFAULT_PORT = 7340;

export const GAME_HELP = 'a .js or .ts module whose default export is a game, or "skirmish"';

export function wholeNumber(min: number, max: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${min} to ${max}.`);
  };
}

export function portFlag(): Option {
  return new Option("--port <number>", "the port, for both UDP and TCP; 0 picks a free one")
    .argParser(wholeNumber(0, 65_535))
    .default(DEFAULT_PORT);
}

export function bindFlag(): Option {
  return new Option("--bind <address>", "the local address to use (default: all of them)");
}
