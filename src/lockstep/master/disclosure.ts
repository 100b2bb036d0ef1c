// What a member is told of the match. Secrets go only to those who could take over, and so need them.

import type { Message } from "../../wire/messages.ts";
import type { Machine } from "../machine.ts";
import type { Member } from "./member.ts";

type Settings = Omit<Message<"amendment">, "kind">;

export function settingsFor(machine: Machine, _member: Member): Settings {
  const charter = machine.charter!;
  return { charter, lists: charter.dedicated ? undefined : (machine.lists.data as Settings["lists"]) };
}
