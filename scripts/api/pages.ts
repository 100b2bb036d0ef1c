// Has TypeDoc write one Markdown page for each entry point.
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Application, type TypeDocOptions } from "typedoc";
import type { PluginOptions } from "typedoc-plugin-markdown";

/** The source file of each entry point, by the name that users import. */
export const ENTRY_POINTS: Readonly<Record<string, [string]>> = JSON.parse(readFileSync("tsconfig.json", "utf8"))
  .compilerOptions.paths;

const OPTIONS: TypeDocOptions & PluginOptions = {
  plugin: ["typedoc-plugin-markdown"],
  entryPoints: Object.values(ENTRY_POINTS).flat(),
  tsconfig: "tsconfig.build.json",
  router: "module",
  readme: "none",
  logLevel: "Warn",
  // `npm run typecheck` does that.
  skipErrorChecking: true,
  // Links to the source would change with every commit.
  disableSources: true,
  excludeExternals: true,
  excludeInternal: true,
  excludeProtected: true,
  validation: { notExported: false },
  sort: ["source-order"],
  groupOrder: [
    "Functions",
    "Namespaces",
    "Variables",
    "Classes",
    "Interfaces",
    "Type Aliases",
    "Constructors",
    "Properties",
    "*",
  ],
  hideBreadcrumbs: true,
  hidePageHeader: true,
  useCodeBlocks: true,
  expandObjects: true,
  expandParameters: true,
  parametersFormat: "table",
  classPropertiesFormat: "table",
  interfacePropertiesFormat: "table",
  typeAliasPropertiesFormat: "table",
  typeDeclarationFormat: "table",
  propertyMembersFormat: "table",
  tableColumnSettings: { hideInherited: true, hideModifiers: true, hideOverrides: true, hideSources: true },
};

const SECTION = /^(?=#+ |\*\*\*$)/m;
const REPEATS_THE_SIGNATURE =
  /^#+ (Type Parameters|Returns|Extends|Extended by|Overrides|Inherited from|Index Signature)\n/;
const BARE_TABLE = /^#+ (Parameters|Type Declaration)\n\n\| \w+ \| Type \|( Default value \|)?\n/;

/** The text of each page, by its file's name. */
export async function renderPages(): Promise<Map<string, string>> {
  const out = mkdtempSync(join(tmpdir(), "lockstride-api-"));
  try {
    const app = await Application.bootstrapWithPlugins({ ...OPTIONS, out });
    const project = await app.convert();
    if (project) {
      project.getChildByName("index")!.name = "lockstride";
      app.validate(project);
      await app.generateOutputs(project);
    }
    if (app.logger.hasErrors() || app.logger.hasWarnings()) throw new Error("TypeDoc found the faults above.");
    const names = readdirSync(out).filter((name) => name !== "README.md");
    return new Map(names.map((name) => [name, shorten(readFileSync(join(out, name), "utf8"))]));
  } finally {
    rmSync(out, { recursive: true });
  }
}

function shorten(page: string): string {
  const text = page
    .split(SECTION)
    .filter((section) => !REPEATS_THE_SIGNATURE.test(section) && !BARE_TABLE.test(section))
    .join("")
    .replace(/^# (?!lockstride\n)/, "# lockstride/")
    .replace("\n", "\n\n<!-- Written by `npm run api -- --write`. Edit the comments in src/ instead. -->\n")
    .replace(/^\*\*\*\n\n|<a id="[^"]*"><\/a> |^\| `~types.*\n/gm, "")
    .replace(/\\?<`?ArrayBufferLike`?\\?>/g, "");
  return `${text.trimEnd()}\n`;
}
