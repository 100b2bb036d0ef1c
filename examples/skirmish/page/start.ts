// Titles and names come from strangers, so everything here is set as text, never as markup.
import type { GameEntry } from "lockstride";
import { hostGame, joinInvited, joinListed, listGames, playerName, setPlayerName } from "./connect.ts";
import { element } from "./element.ts";
import type { Skirmish } from "./match.ts";

const LIST_EVERY_MS = 3000;

/** Shows the start screen until one of its ways into a match has worked. */
export function chooseMatch(): Promise<Skirmish> {
  const name = element<HTMLInputElement>("name");
  name.value = playerName();
  name.oninput = () => setPlayerName(name.value);
  element("start").hidden = false;

  return new Promise((resolve) => {
    async function attempt(doing: string, enter: () => Promise<Skirmish>): Promise<void> {
      showProgress(doing, false);
      try {
        resolve(await enter());
        element("start").hidden = true;
      } catch (error) {
        element("relay").hidden = true;
        showProgress((error as Error).message, true);
      }
    }
    onSubmit("host", () => {
      const isPublic = element<HTMLSelectElement>("visibility").value === "public";
      void attempt("Starting your game…", () => hostGame(isPublic ? "public" : "invite"));
    });
    onSubmit("join", () => attempt("Joining…", () => joinInvited(element<HTMLInputElement>("code").value)));
    void keepListing((entry) => attempt(`Joining ${entry.title}…`, () => joinListed(entry)));
  });
}

function onSubmit(form: string, act: () => void): void {
  element(form).onsubmit = (event) => {
    event.preventDefault();
    act();
  };
}

function showProgress(text: string, hasFailed: boolean): void {
  element<HTMLFieldSetElement>("choices").disabled = !hasFailed;
  element("start-status").textContent = text;
  element("start-status").classList.toggle("failed", hasFailed);
}

async function keepListing(choose: (entry: GameEntry) => void): Promise<void> {
  let shown = "";
  while (!element("start").hidden) {
    try {
      const entries = await listGames();
      // Rows are replaced only when they change, since that takes the keyboard's focus away.
      const looks = JSON.stringify(entries.map((entry) => [entry.invite, entry.title, factsOf(entry)]));
      if (looks !== shown) element("games").replaceChildren(...entries.map((entry) => gameRow(entry, choose)));
      shown = looks;
      element("games-note").textContent = entries.length > 0 ? "" : "None at the moment. Host one below.";
    } catch (error) {
      element("games-note").textContent = (error as Error).message;
    }
    await new Promise((resolve) => setTimeout(resolve, LIST_EVERY_MS));
  }
}

function gameRow(entry: GameEntry, choose: (entry: GameEntry) => void): HTMLElement {
  const create = <Tag extends keyof HTMLElementTagNameMap>(tag: Tag, textContent: string) =>
    Object.assign(document.createElement(tag), { textContent });
  const button = create("button", "Join");
  button.ariaLabel = `Join ${entry.title}`;
  button.disabled = !entry.compatible;
  button.onclick = () => choose(entry);
  const row = document.createElement("li");
  row.append(create("strong", entry.title), create("small", factsOf(entry)), button);
  return row;
}

function factsOf({ players, maxPlayers, hasPassword, compatible }: GameEntry): string {
  const facts = [
    `${players.length} of ${maxPlayers} players`,
    hasPassword && "password",
    !compatible && "another version",
    players.join(", "),
  ];
  return facts.filter(Boolean).join(" · ");
}
