// What a page's minifier leaves in, since it cannot tell that it is needless once the modules share a file.
import ts from "typescript";
import { isSubclass } from "./syntax.ts";

export interface Edit {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

/** Puts a module's own constant numbers and strings in place of their names. The bundler does so for imported ones. */
export function inlinedConstants(nodes: ts.Node[], checker: ts.TypeChecker): Edit[] {
  const names = new Set(nodes.filter(isModuleConstant).map(({ name }) => name.getText()));

  function valueOf(node: ts.Node | undefined): string | undefined {
    if (!node) return undefined;
    if (ts.isNumericLiteral(node) || ts.isStringLiteral(node)) return node.getText();
    if (ts.isParenthesizedExpression(node)) return valueOf(node.expression);
    if (ts.isPrefixUnaryExpression(node) && ts.isNumericLiteral(node.operand)) return node.getText();
    if (ts.isBinaryExpression(node)) {
      const [left, right] = [valueOf(node.left), valueOf(node.right)];
      return left && right && `(${left}) ${node.operatorToken.getText()} (${right})`;
    }
    if (!ts.isIdentifier(node) || !names.has(node.text)) return undefined;
    const declaration = checker.getSymbolAtLocation(node)?.valueDeclaration;
    return declaration && isModuleConstant(declaration) ? valueOf(declaration.initializer) : undefined;
  }

  return nodes.filter(ts.isIdentifier).flatMap((use) => {
    const isRead = names.has(use.text) && isPlainRead(use);
    const value = isRead && valueOf(use);
    return value ? { start: use.getStart(), end: use.end, text: `(${value})` } : [];
  });
}

/** A `readonly` field without an initial value gets one in the constructor, and needs no definition before that. */
export function undefinedFields(nodes: ts.Node[]): Edit[] {
  return nodes
    .filter(ts.isPropertyDeclaration)
    .filter((field) => {
      const modifiers = ts.getCombinedModifierFlags(field) & ~ts.ModifierFlags.AccessibilityModifier;
      const isPlain = ts.isIdentifier(field.name) && ts.isClassDeclaration(field.parent) && !isSubclass(field.parent);
      return isPlain && modifiers === ts.ModifierFlags.Readonly && !field.initializer && !field.exclamationToken;
    })
    .map((field) => ({ start: field.getStart(), end: field.getStart(), text: "declare " }));
}

function isModuleConstant(node: ts.Node): node is ts.VariableDeclaration {
  return (
    ts.isVariableDeclaration(node) &&
    ts.isIdentifier(node.name) &&
    (node.parent.flags & ts.NodeFlags.Const) !== 0 &&
    ts.isSourceFile(node.parent.parent.parent)
  );
}

/** Not its declaration, an export, a shorthand property or a part of a type. */
function isPlainRead(use: ts.Identifier): boolean {
  const { parent } = use;
  const isInType = ts.findAncestor(use, ts.isTypeNode) !== undefined;
  return !isInType && !ts.isExportSpecifier(parent) && (parent as ts.NamedDeclaration).name !== use;
}
