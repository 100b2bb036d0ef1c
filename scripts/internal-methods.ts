// Finds the methods and getters that only the library's own classes have and only its own code calls.
import { readFileSync } from "node:fs";
import ts from "typescript";
import { isDestructured, isPrivate, isSubclass, nodesOf } from "./syntax.ts";

/** Shorter names gain little, and those that the language itself calls, such as `then` and `toJSON`, are shorter or listed. */
const MIN_LENGTH = 7;
/** Capitals are for private members. */
const SHORT_NAMES = [..."abcdefghijklmnopqrstuvwxyz"];
const CALLED_BY_LANGUAGE = ["toString", "valueOf", "handleEvent"];

/**
 * A short name for each mention of such a method. A name is kept everywhere if one mention is in doubt: in the public
 * surface, a string, an interface, an object literal, or on a value of unknown type.
 */
export function shortMethodNames(files: ts.SourceFile[], checker: ts.TypeChecker): Map<ts.Node, string> {
  const isOwnMethod = (node: ts.Node): boolean =>
    (ts.isMethodDeclaration(node) || ts.isAccessor(node)) &&
    ts.isClassDeclaration(node.parent) &&
    !isSubclass(node.parent) &&
    files.includes(node.getSourceFile());

  const nodes = files.flatMap(nodesOf);
  const identifiers = nodes.filter(ts.isIdentifier);
  const kept = new Set([
    ...CALLED_BY_LANGUAGE,
    ...readFileSync("surface.txt", "utf8").split(/\W+/),
    // A string in a type, as in `Pick`, is gone at run time.
    ...nodes.flatMap((node) => (ts.isStringLiteralLike(node) && !ts.isLiteralTypeNode(node.parent) ? node.text : [])),
    // Code that is compiled at run time names its methods in text.
    ...nodes.filter(ts.isTemplateLiteralToken).flatMap(({ text }) => text.match(/\w+(?=\()/g) ?? []),
  ]);
  const mentions = new Map<string, ts.Node[]>();
  for (const { text, parent } of identifiers)
    if (text.length >= MIN_LENGTH && !kept.has(text) && isOwnMethod(parent)) mentions.set(text, []);

  for (const use of identifiers) {
    if (!mentions.has(use.text) || !namesMember(use)) continue;
    const { parent } = use;
    const symbol = ts.isBindingElement(parent)
      ? checker.getTypeAtLocation(parent.parent).getProperty(use.text)
      : checker.getSymbolAtLocation(use);
    const declarations = symbol?.declarations ?? [];
    if (declarations.length > 0 && declarations.every(isPrivate)) continue;
    if (declarations.length > 0 && declarations.every(isOwnMethod)) mentions.get(use.text)!.push(use);
    else mentions.delete(use.text);
  }

  // Classes share their short names, which compresses far better than a name of its own for each method.
  const taken = new Map<ts.Node, Set<string>>();
  const takenIn = (owner: ts.Node): Set<string> =>
    taken.get(owner) ?? taken.set(owner, new Set(memberNamesOf(owner, checker))).get(owner)!;
  const shortNames = new Map<ts.Node, string>();
  for (const uses of [...mentions.values()].sort((a, b) => b.length - a.length)) {
    const owners = uses.filter(({ parent }) => isOwnMethod(parent)).map(({ parent }) => takenIn(parent.parent));
    const short = SHORT_NAMES.find((name) => owners.every((names) => !names.has(name)));
    if (!short) continue;
    for (const names of owners) names.add(short);
    for (const use of uses) shortNames.set(use, short);
  }
  return shortNames;
}

function memberNamesOf(owner: ts.Node, checker: ts.TypeChecker): string[] {
  const type = checker.getTypeAtLocation(owner);
  return [type, checker.getTypeOfSymbol(type.symbol)].flatMap((side) => side.getProperties().map(({ name }) => name));
}

function namesMember(use: ts.Identifier): boolean {
  const { parent } = use;
  if (ts.isBindingElement(parent)) return parent.propertyName === use || (isDestructured(use) && parent.name === use);
  const isMember =
    ts.isPropertyAccessExpression(parent) ||
    ts.isClassElement(parent) ||
    ts.isTypeElement(parent) ||
    ts.isObjectLiteralElement(parent) ||
    ts.isParameterPropertyDeclaration(parent, parent.parent);
  return isMember && parent.name === use;
}
