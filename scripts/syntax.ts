// What both ways of shortening names ask about TypeScript's syntax tree.
import ts from "typescript";

export function nodesOf(file: ts.SourceFile): ts.Node[] {
  const nodes: ts.Node[] = [file];
  for (const node of nodes) ts.forEachChild(node, (child) => void nodes.push(child));
  return nodes;
}

export function isDestructured({ parent }: ts.Identifier): boolean {
  return ts.isBindingElement(parent) && !parent.propertyName && ts.isObjectBindingPattern(parent.parent);
}

export function isPrivate(member: ts.Declaration): boolean {
  return (ts.getCombinedModifierFlags(member) & ts.ModifierFlags.Private) !== 0;
}

export function isSubclass({ heritageClauses }: ts.ClassDeclaration): boolean {
  return heritageClauses?.some(({ token }) => token === ts.SyntaxKind.ExtendsKeyword) ?? false;
}
