// Each `ts` block of the guides is a module. One that has a name, as in "```ts game.ts", can be imported by the others of its page,
// and blocks with the same name are one file. Where a page has no game.ts, it is that of examples/minimal.
import { readFileSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import ts from "typescript";
import { expect, test } from "vitest";
import { codeBlocksOf, pagesIn } from "./markdown.ts";

/** test/package/starter.test.ts applies its code to a real project. */
const TUTORIAL = "docs/tutorial.md";
/** What a block may use without declaring it, as the reader's own. */
const GIVEN = {
  match: 'import("lockstride").Match<typeof import("./game.ts").default>',
  coordinator: "string",
  invite: "string",
  button: "HTMLButtonElement",
  show: "(text: string) => void",
  draw: "(what: object) => void",
  drawUnit: "(id: number, x: number) => void",
  startEffect: "(event: unknown) => { stop(): void }",
};
const GIVEN_FILES = {
  "game.ts": readFileSync("examples/minimal/game.ts", "utf8"),
  "city.ts": "export declare class City { update(): void; build(x: number, y: number): void }",
};

function filesOf(page) {
  const modules = new Map();
  for (const [index, { language, name, code }] of codeBlocksOf(page).entries()) {
    const file = name || `block-${index + 1}.ts`;
    if (language === "ts") modules.set(file, (modules.get(file) ?? "") + code);
  }
  const files = { ...GIVEN_FILES };
  for (const [file, code] of modules) {
    const missing = Object.entries(GIVEN).filter(([name]) => !new RegExp(`^const ${name}\\b`, "m").test(code));
    files[file] = `${code}\n${missing.map(([name, type]) => `declare const ${name}: ${type};`).join("\n")}\nexport {};`;
  }
  return modules.size > 0 ? Object.entries(files).map(([file, code]) => [resolve(page, file), code]) : [];
}

test("the TypeScript in the guides compiles", () => {
  const guides = pagesIn("docs").filter((page) => dirname(page) === "docs" && page !== TUTORIAL);
  const pages = guides.flatMap((page) => [
    page,
    ...pagesIn("docs/reference").filter((it) => basename(it) === basename(page)),
  ]);
  const files = new Map(pages.flatMap(filesOf));
  const { options } = ts.parseJsonConfigFileContent(
    JSON.parse(readFileSync("tsconfig.json", "utf8")),
    ts.sys,
    resolve(),
  );
  const host = ts.createCompilerHost(options);
  host.readFile = (path) => files.get(path) ?? ts.sys.readFile(path);
  host.fileExists = (path) => files.has(path) || ts.sys.fileExists(path);
  host.directoryExists = undefined;

  const program = ts.createProgram([...files.keys()], options, host);
  const errors = [...files.keys()]
    .map((path) => program.getSourceFile(path))
    .flatMap((file) => [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)]);
  expect(files.size).toBeGreaterThan(50);
  expect(ts.formatDiagnostics(errors, host)).toBe("");
});
