// Reads the built declaration files, which are what a user's compiler sees.
import ts from "typescript";

const ENTRY_POINTS = {
  lockstride: "dist/index.d.ts",
  "lockstride, in a browser": "dist/browser.d.ts",
  "lockstride/worker": "dist/worker.d.ts",
  "lockstride/discord": "dist/discord.d.ts",
  "lockstride/testing": "dist/testing.d.ts",
  "lockstride/server": "dist/server.d.ts",
  "lockstride/ui": "dist/ui.d.ts",
};

export interface Export {
  readonly name: string;
  readonly hasComment: boolean;
}

export interface EntryPoint {
  readonly name: string;
  readonly exports: readonly Export[];
}

/** `declarations` are those of the exports and of every type that they name, without comments or private members. */
export function readEntryPoints(): { entryPoints: EntryPoint[]; declarations: string[] } {
  const options = { module: ts.ModuleKind.ESNext, moduleResolution: ts.ModuleResolutionKind.Bundler, types: [] };
  const program = ts.createProgram(Object.values(ENTRY_POINTS), options);
  const checker = program.getTypeChecker();
  const printer = ts.createPrinter({ removeComments: true });
  const reached = new Set<ts.Node>();
  const resolve = (symbol: ts.Symbol) =>
    symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;

  function reach(symbol: ts.Symbol | undefined): void {
    for (const declaration of (symbol && resolve(symbol).declarations) ?? []) {
      const node = ts.isVariableDeclaration(declaration) ? declaration.parent.parent : declaration;
      if (reached.has(node) || !node.parent || !ts.isSourceFile(node.parent) || !isOwn(node)) continue;
      reached.add(node);
      visit(node);
    }
  }
  function visit(node: ts.Node): void {
    if (ts.isIdentifier(node)) reach(checker.getSymbolAtLocation(node));
    else ts.forEachChild(node, visit);
  }
  function exportOf(alias: ts.Symbol): Export {
    const symbol = resolve(alias);
    reach(symbol);
    return { name: alias.name, hasComment: symbol.getDocumentationComment(checker).length > 0 };
  }

  const entryPoints = Object.entries(ENTRY_POINTS).map(([name, path]) => {
    const exports = checker
      .getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(path)!)!)
      .map(exportOf);
    return { name, exports: exports.sort((a, b) => (a.name < b.name ? -1 : 1)) };
  });
  // The bundler numbers names that clash, in an order that any new file can change.
  const printed = [...reached].map((node) =>
    printer
      .printNode(ts.EmitHint.Unspecified, node, node.getSourceFile())
      .replace(/\$\d+\b/g, "")
      .replace(/^ +(private |#private).*\n/gm, ""),
  );
  return { entryPoints, declarations: [...new Set(printed)].sort() };
}

function isOwn(node: ts.Node): boolean {
  return !node.getSourceFile().fileName.includes("node_modules");
}
