import type { EntryPoint, Export } from "./declarations.ts";

const GUIDES: Readonly<Record<string, string>> = {
  lockstride:
    "[Writing a game](games.md), [Running a match](matches.md), [Matchmaking](matchmaking.md), [Accounts](accounts.md) and [Saves and replays](saves.md)",
  "lockstride/worker": "[Rules in a worker](worker.md)",
  "lockstride/discord": "[Discord](discord.md)",
  "lockstride/testing": "[Testing](testing.md) and [Staying in sync](determinism.md)",
  "lockstride/server": "[The dedicated server](server.md), [Fleets](fleet.md) and [The coordinator](coordinator.md)",
  "lockstride/ui": "[Screens](ui.md)",
};
/** Past this many, a type's members are left to the editor. */
const MAX_MEMBERS = 60;

export function referenceOf(entryPoints: readonly EntryPoint[]): string {
  const sections = entryPoints
    .filter(({ name }) => GUIDES[name])
    .flatMap(({ name, exports }) => {
      const listed = (isValue: boolean) =>
        exports
          .filter((it) => it.isValue === isValue)
          .map(lineOf)
          .join("\n");
      return [`## \`${name}\``, `Explained in ${GUIDES[name]}.`, listed(true), "### Types", listed(false)];
    });
  const opening =
    "Every export, with its members. It is made from the doc comments, which your editor shows in full.\n" +
    "[The command line](cli.md) has its own page.";
  return `${["# Reference", opening, ...sections].join("\n\n")}\n`;
}

function lineOf({ name, summary, members }: Export): string {
  const names = members.length > MAX_MEMBERS ? "" : members.map((member) => `\`${member}\``).join(", ");
  return `- **\`${name}\`**: ${summary}${names && `\n  Has ${names}.`}`;
}
