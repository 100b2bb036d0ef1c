import { posix } from "node:path";
import ts from "typescript";

/** A folder of src/ imports only from those before it. Files directly in src/ are entry points, and come last. */
const LAYERS = [
  ...["base", "state", "game", "wire", "link", "lockstep", "prediction", "connect"],
  ...["options", "files", "replay", "accounts", "online", "console", "match"],
  ...["platform", "worker", "discord", "testing", "coordinator", "server", "fleet", "ui", "cli"],
];
/** The same within src/lockstep, whose own files come last. The roles share a rank, and so never import each other. */
const CORE_RANKS: Record<string, number> = { session: 0, replica: 1, shared: 2, follower: 3, election: 3, master: 3 };
/** What runs the game. In the core only the replica may, and the desync report on its copies. */
const GAME_CODE = /^src\/(game\/simulation|lockstep\/replica\/(world|game-engine|local-replica|new-game))\.ts$/;
const MAY_RUN_GAME = /^src\/lockstep\/(replica\/|master\/desync\/report\.ts$)/;
const LAST_PURE_LAYER = LAYERS.indexOf("match");
const PURE_PACKAGES = /^(@exodus\/bytes\/|@noble\/|@stdlib\/|fflate($|\/))/;
const PUBLIC_API = /^lockstride(\/(testing|server|ui|worker|discord))?$/;
/** The command line ships the demo's games, and their queues. */
const BUNDLED_GAMES = ["examples/skirmish", "examples/arena/src"].flatMap((it) => [`${it}/game.ts`, `${it}/queues.ts`]);

const IMPURE_GLOBALS = new Set([
  ...["setTimeout", "setInterval", "setImmediate", "requestAnimationFrame", "requestIdleCallback", "performance"],
  ...["fetch", "WebSocket", "XMLHttpRequest", "RTCPeerConnection", "Worker", "MessageChannel", "BroadcastChannel"],
  ...["localStorage", "sessionStorage", "indexedDB", "document", "navigator", "location", "console", "crypto"],
  ...["process", "require", "Buffer", "window", "self", "global", "globalThis"],
]);

/** What one file does against the layout, as `path:line: reason`. The path is from the repository's root. */
export function layerViolations(path: string, text: string): string[] {
  const { file, checker } = parseAlone(path, text);
  const layer = layerOf(path);
  const isExample = path.startsWith("examples/");
  if (!isExample && layer < 0) return [`${path}:1: this folder has no place in the layout`];
  const isPure = !isExample && layer <= LAST_PURE_LAYER;

  const violations: string[] = [];
  function report(position: number, reason: string | undefined): void {
    if (reason) violations.push(`${path}:${file.getLineAndCharacterOfPosition(position).line + 1}: ${reason}`);
  }
  function visit(node: ts.Node): void {
    const specifier = specifierOf(node);
    if (specifier && ts.isStringLiteralLike(specifier)) {
      report(node.getStart(), (isExample ? exampleImportFault : importFault)(path, specifier.text));
    } else if (isPure && (specifier || isImpure(node, checker))) {
      report(node.getStart(), `${node.getText()} reaches outside; go through Platform`);
    }
    ts.forEachChild(node, visit);
  }
  visit(file);
  return violations;
}

function layerOf(path: string): number {
  const [root, folder, ...rest] = path.split("/");
  if (root !== "src") return -1;
  return rest.length === 0 ? LAYERS.length : LAYERS.indexOf(folder!);
}

function targetOf(path: string, specifier: string): string | undefined {
  return /^[./]/.test(specifier) ? posix.join(posix.dirname(path), specifier) : undefined;
}

function importFault(path: string, specifier: string): string | undefined {
  const target = targetOf(path, specifier);
  if (target === undefined) {
    if (/^lockstride($|\/)/.test(specifier)) return `${specifier} is an entry point; import the file that it exports`;
    const isAllowed = layerOf(path) > LAST_PURE_LAYER || PURE_PACKAGES.test(specifier);
    return isAllowed ? undefined : `${specifier} is not known to be free of I/O; go through Platform`;
  }
  if (BUNDLED_GAMES.includes(target) && path.startsWith("src/cli/")) return undefined;
  if (path.startsWith("src/lockstep/") && coreFault(path, target)) return coreFault(path, target);
  return layerOf(target) >= 0 && layerOf(target) <= layerOf(path) ? undefined : `${target} is not above this folder`;
}

function coreFault(path: string, target: string): string | undefined {
  if (GAME_CODE.test(target) && !MAY_RUN_GAME.test(path)) return `${target} runs the game; go through Replica`;
  const [from, to] = [path, target].map((file) => file.split("/")[2]!) as [string, string];
  if (!target.startsWith("src/lockstep/") || from === to || from.endsWith(".ts")) return undefined;
  return CORE_RANKS[to]! < CORE_RANKS[from]! ? undefined : `${target} is not above this folder`;
}

function exampleImportFault(path: string, specifier: string): string | undefined {
  const target = targetOf(path, specifier);
  const isPrivate = target
    ? !target.startsWith("examples/")
    : specifier.startsWith("lockstride/") && !PUBLIC_API.test(specifier);
  return isPrivate ? `${specifier} is not part of the public API` : undefined;
}

function specifierOf(node: ts.Node): ts.Node | undefined {
  if (ts.isImportDeclaration(node) || ts.isExportDeclaration(node)) return node.moduleSpecifier;
  if (ts.isImportTypeNode(node) && ts.isLiteralTypeNode(node.argument)) return node.argument.literal;
  return ts.isCallExpression(node) && node.expression.kind === ts.SyntaxKind.ImportKeyword
    ? node.arguments[0]
    : undefined;
}

function isImpure(node: ts.Node, checker: ts.TypeChecker): boolean {
  if (ts.isPropertyAccessExpression(node) && /^(Math\.random|Date\.now)$/.test(node.getText())) return true;
  if (ts.isCallOrNewExpression(node)) return node.expression.getText() === "Date" && !node.arguments?.length;
  if (!ts.isIdentifier(node) || !IMPURE_GLOBALS.has(node.text)) return false;
  const parent = node.parent as ts.Node & { name?: ts.Node; propertyName?: ts.Node };
  if (ts.isShorthandPropertyAssignment(parent)) return !checker.getShorthandAssignmentValueSymbol(parent);
  if (parent.name === node || parent.propertyName === node) return false;
  return !checker.getSymbolAtLocation(node)?.declarations?.length;
}

/** Without libraries or imports, so that a name which the file does not declare is a global. */
function parseAlone(path: string, text: string): { file: ts.SourceFile; checker: ts.TypeChecker } {
  const file = ts.createSourceFile(path, text, ts.ScriptTarget.Latest, true);
  const options = { noLib: true, noResolve: true, allowJs: true, types: [] };
  const host = { ...ts.createCompilerHost(options), getSourceFile: () => file, resolveModuleNames: unresolved };
  return { file, checker: ts.createProgram([path], options, host).getTypeChecker() };
}

function unresolved(names: string[]): undefined[] {
  return names.map(() => undefined);
}
