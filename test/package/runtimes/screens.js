// What each page shows, however it was built.
import "lockstride/ui";
import game from "./game.js";

export function showScreens() {
  const menu = document.createElement("lockstride-menu");
  const screens = document.createElement("lockstride-match");
  menu.coordinator = new URLSearchParams(location.search).get("coordinator");
  menu.game = game;
  menu.addEventListener("lockstride-match", ({ detail }) => {
    screens.match = detail;
  });
  document.body.append(menu, screens);
}
