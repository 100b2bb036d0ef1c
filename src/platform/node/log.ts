import { cleanText } from "../../base/text.ts";

export const LOG_FORMATS = ["text", "json"] as const;
export type LogFormat = (typeof LOG_FORMATS)[number];

/** Where a server says what happens. An `Error` among the fields is given by its stack, and nothing else of it. */
export interface Log {
  info(message: string, fields?: object): void;
  warn(message: string, fields?: object): void;
  error(message: string, fields?: object): void;
}

export interface LogOptions {
  readonly format: LogFormat;
  /** Gets each line, with its line break. Default: the standard output. */
  readonly write?: ((line: string) => void) | undefined;
}

/** What JSON leaves as it is, though a terminal would act on it. */
const UNSAFE_IN_JSON = /[\u007f-\u009f\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;
const PLAIN_VALUE = /^[\w.:/@+-]+$/;

const toConsole = createLog({ format: "text", write: (line) => console.warn(line.trimEnd()) });
/** For a server that was started from code and asked for no log. */
export const warningsOnly: Log = { ...toConsole, info() {} };

/** The log that a server's `logFormat` option asks for. */
export function logFor(format: LogFormat | undefined): Log {
  return format ? createLog({ format }) : warningsOnly;
}

/** One line an event: for people, or as JSON with `level`, `time`, `msg` and the fields. */
export function createLog({ format, write = (line) => void process.stdout.write(line) }: LogOptions): Log {
  const emit = format === "json" ? jsonEmitter(write) : textEmitter(write);
  const at =
    (level: keyof Log) =>
    (message: string, fields: object = {}): void => {
      const given = Object.entries(fields).filter(([, value]) => value !== undefined);
      emit(
        level,
        message,
        given.map(([name, value]) => [name, value instanceof Error ? (value.stack ?? value.message) : value]),
      );
    };
  return { info: at("info"), warn: at("warn"), error: at("error") };
}

type Emitter = (level: keyof Log, message: string, fields: [string, unknown][]) => void;

function textEmitter(write: (line: string) => void): Emitter {
  return (level, message, fields) => {
    const label = level === "info" ? [] : [level.toUpperCase()];
    const pairs = fields.map(([name, value]) => `${name}=${quoted(value)}`);
    write(`${[new Date().toISOString(), ...label, cleanText(message), ...pairs].join(" ")}\n`);
  };
}

function jsonEmitter(write: (line: string) => void): Emitter {
  return (level, msg, fields) => {
    const line = { level, time: new Date().toISOString(), ...Object.fromEntries(fields), msg };
    write(`${escaped(JSON.stringify(line))}\n`);
  };
}

function quoted(value: unknown): string {
  const isPlain = typeof value !== "object" && PLAIN_VALUE.test(String(value));
  return isPlain ? String(value) : escaped(JSON.stringify(value) ?? "null");
}

function escaped(json: string): string {
  return json.replace(UNSAFE_IN_JSON, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
