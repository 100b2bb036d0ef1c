// Finds the methods, getters and fields that only the library's own classes have and only its own code uses.
import { readFileSync } from "node:fs";
import ts from "typescript";
import { isDestructured, isPrivate, isSubclass, nodesOf } from "./syntax.ts";

/** Shorter names gain little, and those that the language itself calls, such as `then` and `toJSON`, are shorter or listed. */
const MIN_LENGTH = 5;
/** Capitals are for private members. */
const SHORT_NAMES = [..."abcdefghijklmnopqrstuvwxyz"];
/** No instance of these folders' classes is stored, as one in a game's state is, with the names of its fields. */
const NEVER_STORED = /src[\\/](connect|link|lockstep|match|online|prediction|replay)[\\/]/;
const CALLED_BY_LANGUAGE = ["toString", "valueOf", "handleEvent"];

/**
 * A short name for each mention of such a member. A name is kept everywhere if one mention is in doubt: in the public
 * surface, a string, an interface, an object literal, or on a value of unknown type.
 */
export function shortMethodNames(files: ts.SourceFile[], checker: ts.TypeChecker): Map<ts.Node, string> {
  const isOwnMember = (node: ts.Node): boolean => {
    const isField = ts.isPropertyDeclaration(node) || ts.isParameterPropertyDeclaration(node, node.parent);
    const isMember = isField
      ? NEVER_STORED.test(node.getSourceFile().fileName)
      : ts.isMethodDeclaration(node) || ts.isAccessor(node);
    const owner = isMember && ownerOf(node);
    return !!owner && ts.isClassDeclaration(owner) && !isSubclass(owner) && files.includes(node.getSourceFile());
  };

  const nodes = files.flatMap(nodesOf);
  const identifiers = nodes.filter(ts.isIdentifier);
  const kept = new Set([
    ...CALLED_BY_LANGUAGE,
    ...readFileSync("surface.txt", "utf8").split(/\W+/),
    // A string in a type, as in `Pick`, is gone at run time.
    ...nodes.flatMap((node) => (ts.isStringLiteralLike(node) && !ts.isLiteralTypeNode(node.parent) ? node.text : [])),
    // Code that is compiled at run time names its methods in text.
    ...nodes.filter(ts.isTemplateLiteralToken).flatMap(({ text }) => text.match(/\w+(?=\()/g) ?? []),
    // The short names of two classes would meet in one object.
    ...nodes.filter(ts.isSpreadAssignment).flatMap(({ expression }) =>
      checker
        .getTypeAtLocation(expression)
        .getProperties()
        .map(({ name }) => name),
    ),
  ]);
  const mentions = new Map<string, ts.Node[]>();
  for (const { text, parent } of identifiers)
    if (text.length >= MIN_LENGTH && !kept.has(text) && isOwnMember(parent)) mentions.set(text, []);

  for (const use of identifiers) {
    if (!mentions.has(use.text)) continue;
    if (readsPublicParameter(use, checker)) mentions.delete(use.text);
    if (!mentions.has(use.text) || !namesMember(use)) continue;
    const { parent } = use;
    const symbol = ts.isBindingElement(parent)
      ? checker.getTypeAtLocation(parent.parent).getProperty(use.text)
      : checker.getSymbolAtLocation(use);
    const declarations = symbol?.declarations ?? [];
    if (declarations.length > 0 && declarations.every(isPrivate)) continue;
    if (declarations.length > 0 && declarations.every((it) => isOwnMember(it) && !isPrivate(it)))
      mentions.get(use.text)!.push(use);
    else mentions.delete(use.text);
  }

  // Classes share their short names, which compresses far better than a name of its own for each method.
  const taken = new Map<ts.Node, Set<string>>();
  const takenIn = (owner: ts.Node): Set<string> =>
    taken.get(owner) ?? taken.set(owner, new Set(memberNamesOf(owner, checker))).get(owner)!;
  const shortNames = new Map<ts.Node, string>();
  for (const uses of [...mentions.values()].sort((a, b) => b.length - a.length)) {
    const owners = uses.filter(({ parent }) => isOwnMember(parent)).map(({ parent }) => takenIn(ownerOf(parent)));
    const short = SHORT_NAMES.find((name) => owners.every((names) => !names.has(name)));
    if (!short) continue;
    for (const names of owners) names.add(short);
    for (const use of uses) shortNames.set(use, short);
  }
  return shortNames;
}

function ownerOf(member: ts.Node): ts.Node {
  return ts.isParameter(member) ? member.parent.parent : member.parent;
}

/** As a variable, which would need the short name too. */
function readsPublicParameter(use: ts.Identifier, checker: ts.TypeChecker): boolean {
  const isShorthand = ts.isShorthandPropertyAssignment(use.parent);
  if (namesMember(use) && !isShorthand) return false;
  const symbol = isShorthand ? checker.getShorthandAssignmentValueSymbol(use.parent) : checker.getSymbolAtLocation(use);
  return (
    symbol?.declarations?.some((it) => ts.isParameterPropertyDeclaration(it, it.parent) && !isPrivate(it)) ?? false
  );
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
