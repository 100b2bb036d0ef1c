// Finds the methods and getters that only the library's own classes have and only its own code calls.
import { readFileSync } from "node:fs";
import ts from "typescript";
import { isDestructured, isPrivate, isSubclass, nodesOf } from "./syntax.ts";

/** Shorter names gain little, and those that the language itself calls, such as `then` and `toJSON`, are shorter or listed. */
const MIN_LENGTH = 7;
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
    ...nodes.filter(ts.isStringLiteralLike).map(({ text }) => text),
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

  const taken = new Set(identifiers.map(({ text }) => text));
  const letters = [..."abcdefghijklmnopqrstuvwxyz"];
  const free = letters.flatMap((a) => letters.map((b) => a + b.toUpperCase())).filter((name) => !taken.has(name));
  const used = [...mentions.values()].filter((uses) => uses.length > 0).slice(0, free.length);
  return new Map(used.flatMap((uses, index) => uses.map((use) => [use, free[index]!] as const)));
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
