// Scores come from the confirmed game, which no wrong guess ever reaches.
import { colourOf, hasView, type RoundupMatch } from "./match.ts";

export function showScores(match: RoundupMatch): void {
  const list = document.querySelector("#scores")!;

  function show(): void {
    // A name is another person's text, so it goes in as text.
    document.querySelector("#winner")!.textContent = match.result ? `${match.result.winner} wins!` : "";
    if (!hasView(match)) return;
    const lines = match.view.dogs.map(({ seat, score }) => {
      const name = seat === match.seat ? "You" : match.players.find((player) => player.seat === seat)?.name;
      const line = document.createElement("li");
      line.style.color = colourOf(seat);
      line.textContent = `${name} · ${score} of ${match.options.sheepToWin}`;
      return line;
    });
    list.replaceChildren(...lines);
  }

  match.on("event", ({ kind }) => kind === "penned" && show());
  for (const name of ["players", "reset", "status"] as const) match.on(name, show);
  show();
}
