// The lag slider and the prediction switch.
import { byId, setText } from "./dom.ts";
import type { View } from "./view.ts";

export function showLagPanel(view: View, signal: AbortSignal): void {
  const { match } = view;
  const lag = byId<HTMLInputElement>("lag");
  const predict = byId<HTMLInputElement>("predict");

  function apply(): void {
    // The slider gives the round trip, and `impair` takes one way. A host's lag would fall on the others alone.
    const isHost = match.seat !== null && match.master === match.seat;
    if (match.status !== "closed") match.impair({ latency: isHost ? 0 : lag.valueAsNumber / 2 });
    view.setPredicted(predict.checked);
    lag.disabled = isHost;
    byId("hosting").hidden = !isHost;
    byId("figures").hidden = isHost;
    setText(byId("lag-value"), `${isHost ? 0 : lag.value} ms`);
  }

  function showFigures(): void {
    const { roundTrip, prediction } = match.stats;
    const effect = predict.checked
      ? `${prediction.ahead} ticks ahead, ${prediction.rollbacks.toFixed(1)} rollbacks/s`
      : "your keys wait for it";
    setText(byId("figures"), `Round trip ${Math.round(roundTrip)} ms: ${effect}`);
  }

  const panel = byId("lag-panel");
  panel.addEventListener("input", apply, { signal });
  // A control that kept the focus after a click would take the arrows and Space from the game.
  panel.addEventListener("pointerup", () => setTimeout(() => panel.querySelector<HTMLElement>(":focus")?.blur()), {
    signal,
  });
  // The player may become the host, when the host leaves.
  const stop = match.on("players", apply);
  const timer = setInterval(showFigures, 250);
  signal.addEventListener("abort", () => {
    stop();
    clearInterval(timer);
  });
  lag.value = "0";
  apply();
}
