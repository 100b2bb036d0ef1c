// Compiles each example on the pages as a module of its own.
import { resolve } from "node:path";
import ts from "typescript";
import { ENTRY_POINTS } from "./pages.ts";

const EXAMPLE = /^#+ Example\n\n```ts\n([\s\S]*?)^```/gm;
const SCOPE = "scripts/api/example-scope.ts";

/** An example may use, without importing it, any export of the package or of example-scope.ts. */
export function faultsInExamples(pages: ReadonlyMap<string, string>): string[] {
  const { config } = ts.readConfigFile("tsconfig.json", ts.sys.readFile);
  const { options } = ts.parseJsonConfigFileContent(config, ts.sys, ".");
  const modules = [...Object.values(ENTRY_POINTS).flat(), SCOPE].map((path) => resolve(path));
  const library = ts.createProgram(modules, options);
  const checker = library.getTypeChecker();
  const imports = modules.map((path) => {
    const exported = checker.getExportsOfModule(checker.getSymbolAtLocation(library.getSourceFile(path)!)!);
    const isValue = (it: ts.Symbol) =>
      !it.declarations?.some(ts.isTypeOnlyExportDeclaration) &&
      (it.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(it) : it).flags & ts.SymbolFlags.Value;
    const names = exported.filter(isValue).map(({ name }) => name);
    return `import { ${names.join(", ")} } from ${JSON.stringify(path)};`;
  });

  const examples = new Map(
    [...pages].flatMap(([page, text]) =>
      [...text.matchAll(EXAMPLE)].map(([, code], index) => [resolve(`${page}.${index}.ts`), code!] as const),
    ),
  );
  const host = ts.createCompilerHost(options);
  host.getSourceFile = (path, version) => {
    const code = examples.get(resolve(path));
    if (code === undefined) return library.getSourceFile(path);
    // The block lets an example declare a name that is also imported.
    return ts.createSourceFile(path, `${imports.join("\n")}\n{\n${code}}`, version);
  };
  const program = ts.createProgram([...examples.keys()], options, host);
  return [...examples].flatMap(([path, code]) => {
    const file = program.getSourceFile(path)!;
    return [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)].map(
      ({ messageText }) =>
        `An example does not compile: ${ts.flattenDiagnosticMessageText(messageText, "\n")}\n${code}`,
    );
  });
}
