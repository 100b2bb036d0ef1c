import { Question } from "./dialog.ts";
import { Screen } from "./screen.ts";

/** A dialog that is open while someone waits for its answer. Leaving the document cancels it; moving within it does not. */
export abstract class AskingScreen<Answer> extends Screen {
  /** @internal */
  protected readonly question: Question<Answer | null> = new Question(() => this.draw());
  /** @internal */
  protected readonly cancel = (): void => this.question.answer(null);

  /** @internal */
  override disconnectedCallback(): void {
    super.disconnectedCallback();
    queueMicrotask(() => this.isConnected || this.cancel());
  }
}
