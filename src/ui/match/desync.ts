import { html, nothing } from "lit-html";
import type { DesyncReport } from "../../files/report/read.ts";
import { MAX_SAVE_NUMBER } from "../../wire/limits.ts";
import type { AnyMatch } from "../events.ts";
import { dialog } from "../kit/dialog.ts";
import { MatchHistory } from "../kit/match-history.ts";
import { isMaster, MatchScreen, type Subscribe } from "../kit/match-screen.ts";
import { alertLine, button, download, headline, isolated, submitted } from "../kit/widgets.ts";
import { texts } from "../texts.ts";

const MAX_ROWS = 12;

/** `<lockstride-desync>`: who differs, the master's choices while the match is halted, and the report. */
export class LockstrideDesync extends MatchScreen {
  /** @internal */
  static override styles = `
    dialog { width: min(34em, 100vw - 1.5em); }
    dialog[open] { gap: .75em; }
    .rows > li { padding: .35em 0; }
    pre { max-height: 13em; padding: .7em; overflow: auto; white-space: pre-wrap; border-radius: var(--_radius); background: var(--_raised); font: .85em/1.5 ui-monospace, monospace; }
    .choices { display: grid; grid-template-columns: fit-content(45%) minmax(0, 1fr); align-items: center; gap: .5em .8em; }
    .choices input { flex: none; width: 5em; }
    .files { margin-top: .6em; gap: .4em; }
    .files button { font-size: .88em; font-weight: 500; }`;

  /** @internal */
  protected override watch(_match: AnyMatch, on: Subscribe): void {
    on("desync");
  }

  /** @internal */
  protected viewOf(match: AnyMatch): unknown {
    const history = MatchHistory.of(match);
    const { report } = history;
    const isHalted = match.status === "out-of-sync";
    const dismiss = () => {
      history.report = undefined;
      this.update();
    };
    const close = () => html`<div class="row">
      <p class="grow">${!report || history.hasHalted || match.status === "closed" ? nothing : outcomeOf(report)}</p>
      ${button(texts.close, dismiss, "small")}
    </div>`;
    const body = () =>
      html`${report && findings(report)}${alertLine(this.failure)}${isHalted ? this.#choices(match) : close()}`;
    return dialog({ title: isHalted ? texts.outOfSync : report !== undefined && texts.wasOutOfSync, body });
  }

  #choices(match: AnyMatch): unknown {
    if (!isMaster(match)) {
      return html`<div class="row">
        <p class="grow">${texts.hostDecides}</p>${button(texts.leave, () => this.emit("lockstride-quit", null))}
      </div>`;
    }
    const { report } = MatchHistory.of(match);
    const choose = (choice: Parameters<AnyMatch["resolveDesync"]>[0]) =>
      this.attempt(() => match.resolveDesync(choice));
    return html`<div class="choices">
      ${button(texts.repair, () => choose("repair"), "primary")}<small>${report?.undecided ? texts.repairUndecidedHint(chosenMachineOf(report)) : texts.repairHint}</small>
      ${button(texts.playApart, () => choose("continue"))}<small>${texts.playApartHint}</small>
      <button form="load">${texts.loadSave}</button>
      <form id="load" @submit=${submitted((field) => choose({ load: Number(field("save")) }))}>
        <label class="row"><small>${texts.saveNumber}</small>
          <input name="save" type="number" required min="0" max=${MAX_SAVE_NUMBER} value="0" /></label>
      </form>
    </div>`;
  }
}

function outcomeOf(report: DesyncReport): string {
  if (report.seats.length === 0) return texts.playersUnaffected;
  return report.undecided ? texts.goesOnWith(chosenMachineOf(report)) : texts.repaired;
}

/** Whose game is taken to be the right one. */
function chosenMachineOf({ machines }: DesyncReport): string {
  return isolated(machines.find(({ side }) => side === 0)?.name || texts.hostBadge);
}

function findings({ tick, undecided, machines, summary, files }: DesyncReport): unknown {
  const rows = machines.toSorted((a, b) => b.side - a.side).slice(0, MAX_ROWS);
  return html`
    <p class="muted">${texts.differsSince(tick)} ${undecided ? texts.undecided : nothing}</p>
    <ul class="rows" aria-label=${texts.players}>
      ${rows.map(
        ({ name, side }) => html`<li class="row">
          <div class="grow">${headline(name || texts.hostBadge)}</div>
          ${
            undecided
              ? html`<span class="badge">${texts.side(side + 1)}</span>`
              : html`<span class="badge ${side === 0 ? "good" : "bad"}">${side === 0 ? texts.inSync : texts.differs}</span>`
          }
        </li>`,
      )}
    </ul>
    ${machines.length > MAX_ROWS ? html`<small>${texts.andMore(machines.length - MAX_ROWS)}</small>` : nothing}
    <details>
      <summary>${texts.report}</summary>
      <pre tabindex="0" dir="ltr">${summary}</pre>
      <div class="row wrap files">
        ${files.map(({ name, bytes }) => button(name, () => download(name, bytes), "small", texts.downloadFile(name)))}
      </div>
    </details>`;
}
