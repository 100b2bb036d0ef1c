import { bodyLimit } from "hono/body-limit";
import { isRecord } from "../../game/field-spec.ts";
import { type HttpContext, HttpError } from "../http.ts";
import { invalid } from "./refusals.ts";

/** Two of the longest passwords fit, with every character escaped. */
export const MAX_BODY_BYTES = 16 * 1024;

const limit = bodyLimit({
  maxSize: MAX_BODY_BYTES,
  onError() {
    throw new HttpError(413, "too-large", `A body has at most ${MAX_BODY_BYTES} bytes.`, { connection: "close" });
  },
});

/** A request's JSON object. No refusal quotes any of it. */
export class Body {
  private constructor(private readonly fields: Record<string, unknown>) {}

  static async of(context: HttpContext): Promise<Body> {
    let bytes: ArrayBuffer | undefined;
    await limit(context, async () => {
      bytes = await context.req.arrayBuffer();
    }).catch((error) => {
      throw error instanceof HttpError ? error : invalid("The request was cut short.");
    });
    let fields: unknown;
    try {
      fields = JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes) || "{}");
    } catch {
      // Reported below.
    }
    if (isRecord(fields)) return new Body(fields);
    throw invalid("The body must be a JSON object, in UTF-8.");
  }

  text(name: string): string {
    const value = this.fields[name];
    if (typeof value === "string") return value;
    throw invalid(`${name} must be a string.`);
  }

  texts(name: string, most: number): string[] {
    const value = this.fields[name];
    if (Array.isArray(value) && value.length <= most && value.every((it) => typeof it === "string")) return value;
    throw invalid(`${name} must be a list of at most ${most} strings.`);
  }

  optionalText(name: string): string | undefined {
    return this.fields[name] === undefined ? undefined : this.text(name);
  }

  matching(name: string, pattern: RegExp, meaning: string): string {
    if (pattern.test(this.text(name))) return this.text(name);
    throw invalid(`${name} must be ${meaning}.`);
  }

  flag(name: string): boolean {
    const value = this.fields[name];
    if (typeof value === "boolean") return value;
    throw invalid(`${name} must be true or false.`);
  }
}
