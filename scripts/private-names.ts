// A page's minifier cannot shorten the names of properties, since it does not know who reads them. The compiler does know
// that of private ones and of internal methods, so the build shortens those.
import { readdirSync } from "node:fs";
import { relative, resolve } from "node:path";
import type { Rolldown } from "tsdown";
import ts from "typescript";
import { shortMethodNames } from "./internal-methods.ts";
import { type Edit, inlinedConstants, undefinedFields } from "./needless-code.ts";
import { isDestructured, isPrivate, isSubclass, nodesOf } from "./syntax.ts";

/** No page downloads these, so they keep their private names for stack traces. */
const NODE_ONLY = /^(cli|coordinator|server|testing|platform[\\/]node)\b/;

export function shortenPrivateNames(): Rolldown.Plugin {
  const paths = readdirSync("src", { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".ts"))
    .map((name) => resolve("src", name));
  const program = ts.createProgram(paths, {
    target: ts.ScriptTarget.ESNext,
    allowImportingTsExtensions: true,
    types: [],
  });
  const checker = program.getTypeChecker();
  const files = paths.map((path) => program.getSourceFile(path)!);
  const methods = shortMethodNames(files, checker);
  return {
    name: "shorten-private-names",
    load: (path) => (paths.includes(path) ? shorten(program.getSourceFile(path)!, checker, methods) : null),
  };
}

function shorten(file: ts.SourceFile, checker: ts.TypeChecker, methods: Map<ts.Node, string>): string {
  const isNodeOnly = NODE_ONLY.test(relative("src", file.fileName));
  if (!isNodeOnly && /Object\.assign\(this,|\bthis\[|\.\.\.this[ ,]/.test(file.text)) {
    throw new Error(`${file.fileName} reaches members in a way that the compiler cannot follow. Name each one.`);
  }
  const nodes = nodesOf(file);
  // A subclass would need names that its base does not have.
  const classes = (isNodeOnly ? [] : nodes).filter(ts.isClassDeclaration).filter((it) => !isSubclass(it));
  const taken = new Set(nodes.filter(ts.isIdentifier).map(({ text }) => text));
  const letters = [..."ABCDEFGHIJKLMNOPQRSTUVWXYZ"].filter((letter) => !taken.has(letter));
  const shortNames = new Map<ts.Declaration | undefined, string>(
    classes.flatMap((it) =>
      privateMembersOf(it).map((member, index) => [member, letters[index] ?? `$${index}`] as const),
    ),
  );
  const longNames = new Set(classes.flatMap(privateMembersOf).map(({ name }) => name?.getText()));

  const edits: Edit[] = isNodeOnly ? [] : [...inlinedConstants(nodes, checker), ...undefinedFields(nodes)];
  const uses = nodes.filter(ts.isIdentifier).filter((it) => longNames.has(it.text) || methods.has(it));
  for (const use of uses) {
    const { parent } = use;
    const isShorthand = ts.isShorthandPropertyAssignment(parent);
    const symbol = isDestructured(use)
      ? checker.getTypeAtLocation(parent.parent).getProperty(use.text)
      : isShorthand
        ? checker.getShorthandAssignmentValueSymbol(parent)
        : checker.getSymbolAtLocation(use);
    const short = methods.get(use) ?? shortNames.get(symbol?.declarations?.[0]);
    if (!short) continue;
    const replacement = isDestructured(use) ? `${short}: ${use.text}` : isShorthand ? `${use.text}: ${short}` : short;
    edits.push({ start: use.getStart(), end: use.end, text: replacement });
  }
  return edits
    .sort((a, b) => b.end - a.end)
    .reduce((code, { start, end, text }) => code.slice(0, start) + text + code.slice(end), file.text);
}

function privateMembersOf({ members }: ts.ClassDeclaration): ts.NamedDeclaration[] {
  return members
    .flatMap((it): readonly ts.NamedDeclaration[] => (ts.isConstructorDeclaration(it) ? it.parameters : [it]))
    .filter(isPrivate);
}
