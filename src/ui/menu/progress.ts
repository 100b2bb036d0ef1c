import type { JoinProgress } from "../../options/options.ts";
import { Screen } from "../kit/screen.ts";
import { texts } from "../texts.ts";
import { WAITING_STYLES, waitingCard } from "./waiting-card.ts";

/** `<lockstride-progress>`: how far a join has come, and a button to give it up. */
export class LockstrideProgress extends Screen {
  /** @internal */
  static override properties = { progress: null, label: "" };
  /** @internal */
  static observedAttributes = ["label"];
  /** @internal */
  static override styles = WAITING_STYLES;

  /** What `onProgress` got last. */
  declare progress: JoinProgress | null;
  declare label: string;

  override focus(): void {
    this.draw();
    this.find("section")?.focus();
  }

  /** @internal */
  protected view(): unknown {
    const { stage = "connecting", fraction = 0 } = this.progress ?? {};
    const doing = { connecting: texts.connecting, downloading: texts.downloading, "catching-up": texts.catchingUp }[
      stage
    ];
    const isMeasured = stage !== "connecting";
    return waitingCard({
      title: this.label || texts.joining(undefined),
      doing,
      figures: isMeasured ? `${Math.round(fraction * 100)}%` : "",
      fraction: isMeasured ? fraction : undefined,
      cancel: () => this.emit("lockstride-cancel", null),
    });
  }
}
