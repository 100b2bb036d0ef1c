import { getNodeValue } from "jsonc-parser";
import { LockstrideError, messageOf } from "../base/errors.ts";
import type { Rulebook } from "../game/rulebook.ts";
import { checkQueue } from "../options/queues.ts";
import { JsonFile, type Node, readBytes } from "../server/files/json-file.ts";

/** Reads queues as people save them. A fault is named with its line. */
export function readQueuesFile(path: string, game: Rulebook): Record<string, object> {
  const bytes = readBytes(path);
  if (!bytes) throw new LockstrideError("bad-file", `There is no file ${path}. Give --queues the path of a JSON file.`);
  const file = new JsonFile(path, bytes);
  const fieldsOf = (node: Node | undefined, what: string): [string, Node][] => {
    if (node?.type === "object") return [...file.fields(node)];
    throw file.fault(node ?? { offset: 0 }, what);
  };
  const valueFor = (key: string, node: Node): unknown => {
    if (node.type === "null") return undefined;
    if (key === "verifiedOnly") return file.boolean(node, key);
    if (key === "options") {
      const options = fieldsOf(node, "options must be in braces");
      return Object.fromEntries(
        options.map(([name, value]) => [name, JSON.parse(JSON.stringify(getNodeValue(value)))]),
      );
    }
    const isNumeral = node.type === "string" && /^[\s\d.]+$/.test(node.value);
    return isNumeral ? file.number(node, key, { max: Number.MAX_SAFE_INTEGER, isWhole: false }) : getNodeValue(node);
  };
  const queues = fieldsOf(file.root, 'the file must hold queues by name, such as { "duel": { "players": 2 } }');
  return Object.fromEntries(
    queues.map(([name, node]) => {
      const fields = fieldsOf(node, 'a queue must be in braces, such as { "players": 2 }');
      const queue = Object.fromEntries(fields.map(([key, value]) => [key, valueFor(key, value)]));
      try {
        checkQueue(game, name, queue);
      } catch (error) {
        throw file.fault(node, messageOf(error));
      }
      return [name, queue];
    }),
  );
}
