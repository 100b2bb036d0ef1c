import { existsSync } from "node:fs";
import { type Command, InvalidArgumentError, Option } from "commander";
import { messageOf } from "../base/errors.ts";
import { LOG_FORMATS } from "../platform/node/log.ts";

export const DEFAULT_PORT = 7340;
const SWITCH_ON = /^(1|true|yes|on)$/i;
const SWITCH_OFF = /^(0|false|no|off)$/i;
const ENVIRONMENT_HELP = `
Every flag can come from the environment: --some-flag as LOCKSTRIDE_SOME_FLAG. A switch
takes true or false, and a list takes commas. The command line wins.`;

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

export function logFormatFlag(): Option {
  return new Option("--log-format <format>", "lines for people, or JSON lines").choices(LOG_FORMATS).default("text");
}

export function metricsPortFlag(): Option {
  return new Option("--metrics-port <number>", "serve /metrics on this TCP port alone").argParser(
    wholeNumber(0, 65_535),
  );
}

/**
 * A file of variables that was saved on Windows, or a secret made with `echo`, leaves a line ending on a value. Nobody could
 * type such a password. A data folder that has been made under such a name stays in use.
 */
export function dropLineEndings(environment: NodeJS.ProcessEnv): void {
  for (const [name, text = ""] of Object.entries(environment)) {
    const isFolderInUse = name === "LOCKSTRIDE_DATA_DIR" && existsSync(text);
    if (name.startsWith("LOCKSTRIDE_") && !isFolderInUse) environment[name] = text.replace(/[\r\n]+$/, "");
  }
}

/** Lets LOCKSTRIDE_* variables stand in for the flags that the command has so far. An empty one counts as unset. */
export function withEnvironment(command: Command): Command {
  for (const option of command.options) {
    const name = `LOCKSTRIDE_${option.name().toUpperCase().replaceAll("-", "_")}`;
    const text = process.env[name];
    if (!text?.trim()) continue;
    // Commander's own reading would take any text for "on", split no list, and quote a secret in its errors.
    option.env(name);
    command.on(`optionEnv:${option.name()}`, () => {
      try {
        command.setOptionValueWithSource(option.attributeName(), valueFor(option, text), "env");
      } catch (error) {
        command.error(`error: ${name} is invalid. ${messageOf(error)}`);
      }
    });
  }
  return command.addHelpText("after", ENVIRONMENT_HELP);
}

function valueFor(option: Option, text: string): unknown {
  if (option.variadic) return text.split(/[\s,]+/).filter(Boolean);
  const isOn = SWITCH_ON.test(text.trim());
  if (!option.required && (isOn || SWITCH_OFF.test(text.trim()))) return isOn !== option.negate;
  if (!option.required && !option.optional) throw new InvalidArgumentError("Give true or false.");
  return option.parseArg ? option.parseArg(text.trim(), undefined) : text;
}

/** The library's messages name options. This names the command's flags instead, except inside paths and quotes. */
export function inFlags(message: string, command: Command): string {
  return message.replace(
    /(?<![^\s(])[a-z]+[A-Z][A-Za-z]*(?=[,.:;)]*(\s|$))/g,
    (word) => command.options.find((option) => !option.negate && option.attributeName() === word)?.long ?? word,
  );
}
