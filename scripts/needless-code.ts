// What a page's minifier leaves in, since it cannot tell that it is needless once the modules share a file.
import ts from "typescript";
import { isSubclass } from "./syntax.ts";

export interface Edit {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

/** Puts constant numbers and strings in place of their names. */
export function inlinedConstants(nodes: ts.Node[], checker: ts.TypeChecker): Edit[] {
  function sourceOf(node: ts.Node | undefined): string | undefined {
    if (!node) return undefined;
    if (ts.isNumericLiteral(node) || ts.isStringLiteral(node)) return node.getText();
    if (ts.isParenthesizedExpression(node)) return sourceOf(node.expression);
    if (ts.isPrefixUnaryExpression(node) && ts.isNumericLiteral(node.operand)) return node.getText();
    if (ts.isBinaryExpression(node)) {
      const [left, right] = [sourceOf(node.left), sourceOf(node.right)];
      return left && right && `(${left}) ${node.operatorToken.getText()} (${right})`;
    }
    if (!ts.isIdentifier(node) || !/^[A-Z][A-Z\d_]+$/.test(node.text)) return undefined;
    const symbol = checker.getSymbolAtLocation(node);
    const isImported = symbol && symbol.flags & ts.SymbolFlags.Alias;
    const declaration = (isImported ? checker.getAliasedSymbol(symbol) : symbol)?.valueDeclaration;
    return declaration && isModuleConstant(declaration) ? sourceOf(declaration.initializer) : undefined;
  }

  return nodes.filter(ts.isIdentifier).flatMap((use) => {
    const value = isPlainRead(use) && sourceOf(use);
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
    ts.isSourceFile(node.parent.parent.parent) &&
    !node.getSourceFile().isDeclarationFile
  );
}

/** Not its declaration, an import or export, a shorthand property or a part of a type. */
function isPlainRead(use: ts.Identifier): boolean {
  const { parent } = use;
  const isInType = ts.findAncestor(use, ts.isTypeNode) !== undefined;
  return !isInType && !ts.isImportOrExportSpecifier(parent) && (parent as ts.NamedDeclaration).name !== use;
}
