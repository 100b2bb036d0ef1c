import { html, nothing } from "lit-html";
import { texts } from "../texts.ts";

/** A long list shows this many rows at first, and as many more at each request. */
export const PAGE_ROWS = 50;

const ICONS = {
  check: "M3 8.5l3.2 3.2L13 4.8",
  close: "M4 4l8 8M12 4l-8 8",
  down: "M4 6l4 4 4-4",
  graph: "M1.5 9h3l2-6 3 10 2-4h3",
  leave: "M6.5 2.5H3v11h3.5M7 8h7M11 5l3 3-3 3",
  link: "M6.5 9.5l3-3M7.5 4.5l1-1a2.8 2.8 0 014 4l-1 1M8.5 11.5l-1 1a2.8 2.8 0 01-4-4l1-1",
  lock: "M3.5 7.5h9v6h-9zM5.5 7.5V5a2.5 2.5 0 015 0v2.5",
  pause: "M5.5 3v10M10.5 3v10",
  people:
    "M6 7.5a2.5 2.5 0 100-5 2.5 2.5 0 000 5zM1.5 13.5a4.5 3.5 0 019 0M11 2.7a2.5 2.5 0 010 4.6M12.5 10.5a3.5 3.5 0 012 3",
  play: "M4.5 2.5l9 5.5-9 5.5z",
  send: "M2.5 8h11M9.5 4l4 4-4 4",
  silenced: "M2 3h12v8H7l-3 2.5V11H2zM6.3 5.3l3.4 3.4M9.7 5.3L6.3 8.7",
  verified: "M8 1.5l5.5 2v4c0 3.5-2.5 5.8-5.5 7-3-1.2-5.5-3.5-5.5-7v-4zM5.7 7.8l1.7 1.7 3-3.2",
};

export type IconName = keyof typeof ICONS;

/** Mirrored on a page that runs from right to left. */
const POINTING_ICONS: IconName[] = ["leave", "send"];
const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;

/** Another person's words, to be put into a sentence or a list, which words in the other direction would reorder. */
export function isolated(words: string): string {
  return RIGHT_TO_LEFT.test(words) || document.dir === "rtl" ? `\u2068${words}\u2069` : words;
}

export function listOf(names: readonly string[]): string {
  return names.map(isolated).join(", ");
}

/** A name or a title in one line. If it is too long it loses its end, whichever way it runs. */
export function headline(words: string): unknown {
  return html`<strong class="clip" dir="auto" title=${words}>${words}</strong>`;
}

/** Without a label it is decoration. */
export function icon(name: IconName, label?: string): unknown {
  const picture = html`<svg class="icon ${POINTING_ICONS.includes(name) ? "pointing" : ""}" viewBox="0 0 16 16" aria-hidden="true"><path d=${ICONS[name]}></path></svg>`;
  return label ? html`<span class=${name} role="img" aria-label=${label} title=${label}>${picture}</span>` : picture;
}

export function button(label: string, onClick: (event: MouseEvent) => unknown, look = "", name?: string): unknown {
  return html`<button type="button" class=${look} aria-label=${name ?? nothing} @click=${onClick}>${label}</button>`;
}

/** The button that opens and closes a row's details. */
export function expander(label: string, isOpen: boolean, toggle: () => void): unknown {
  return html`<button type="button" class="quiet square expander" aria-label=${label} aria-expanded=${isOpen} @click=${toggle}>
    ${icon("down")}
  </button>`;
}

/** Always present, since a screen reader announces only changes to a region that it already knows. */
export function alertLine(text: string): unknown {
  return html`<p class="alert" role="alert">${text || nothing}</p>`;
}

export function checkbox(name: string, label: string, isChecked = false): unknown {
  return html`<label class="check"><input type="checkbox" name=${name} ?checked=${isChecked} />${label}</label>`;
}

export function moreRows(hidden: number, show: () => void): unknown {
  return hidden > 0 ? button(texts.showMore(hidden), show, "quiet") : nothing;
}

/** A `submit` listener that gets the form's fields by name. One that is missing or unchecked is empty. */
export function submitted(act: (field: (name: string) => string, form: HTMLFormElement) => unknown) {
  return (event: Event): void => {
    event.preventDefault();
    const form = event.currentTarget as HTMLFormElement;
    const data = new FormData(form);
    act((name) => String(data.get(name) ?? ""), form);
  };
}

export function inputOf(event: Event): HTMLInputElement {
  return event.target as HTMLInputElement;
}

/** As `m:ss`, or `h:mm:ss`. */
export function clock(ms: number): string {
  const seconds = Math.floor(ms / 1000);
  const two = (value: number) => `${Math.floor(value) % 60}`.padStart(2, "0");
  const head = seconds < 3600 ? Math.floor(seconds / 60) : `${Math.floor(seconds / 3600)}:${two(seconds / 60)}`;
  return `${head}:${two(seconds)}`;
}

export function download(name: string, bytes: Uint8Array): void {
  const href = URL.createObjectURL(new Blob([bytes.slice()], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  // Some browsers read the blob only after the player has picked a folder.
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
