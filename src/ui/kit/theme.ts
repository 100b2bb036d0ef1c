// The variables with an underscore are private: they resolve a game's choice, or the default, once for each element.
const THEME = `
:host {
  color-scheme: var(--lockstride-scheme, dark);
  --_accent: var(--lockstride-accent, light-dark(#2159d1, #7cb2ff));
  --_on-accent: var(--lockstride-on-accent, light-dark(#fff, #081426));
  --_surface: var(--lockstride-surface, light-dark(#fff, #161b24));
  --_raised: var(--lockstride-raised, light-dark(#edf0f5, #222a37));
  --_text: var(--lockstride-text, light-dark(#171d28, #e8ecf3));
  --_muted: var(--lockstride-muted, light-dark(#566073, #98a3b6));
  --_line: var(--lockstride-line, light-dark(#d3d9e3, #2f394a));
  --_good: var(--lockstride-good, light-dark(#12733f, #62d394));
  --_warning: var(--lockstride-warning, light-dark(#8f5a00, #f2c063));
  --_danger: var(--lockstride-danger, light-dark(#bd2632, #ff8b8b));
  --_radius: var(--lockstride-radius, 8px);
  --_backdrop: var(--lockstride-backdrop,
    radial-gradient(90% 60% at 50% 0, color-mix(in srgb, var(--_accent) 13%, transparent), transparent) light-dark(#f1f3f8, #0c0f15));
  display: block; min-width: 0; color: var(--_text); text-align: start;
  font: var(--lockstride-font, 14px/1.45 system-ui, sans-serif);
}
:host([hidden]), [hidden] { display: none !important; }
* { box-sizing: border-box; scrollbar-width: thin; scrollbar-color: var(--_muted) transparent; }
h1, h2, h3, p, ul, ol, dl, dd, pre, figure, fieldset { margin: 0; padding: 0; border: 0; min-width: 0; }
h1, h2, p, dd, td { overflow-wrap: anywhere; }
ul, ol { list-style: none; }
h2 { font-size: 1.2em; font-weight: 650; line-height: 1.3; }
h3, legend { padding: 0; color: var(--_muted); font-size: max(.8em, 12px); font-weight: 650; letter-spacing: .06em; text-transform: uppercase; }
small, .muted { color: var(--_muted); }
small { font-size: max(.9em, 12px); font-variant-numeric: tabular-nums; }
:focus-visible, ::slotted(:focus-visible) { outline: 2px solid var(--_accent); outline-offset: 2px; }
[tabindex="-1"]:focus-visible { outline: none; }

button, ::slotted(button), input, select {
  min-height: 2.55em; border: 1px solid var(--_line); border-radius: var(--_radius); color: var(--_text); font: inherit;
}
button, ::slotted(button) {
  display: inline-flex; flex: none; align-items: center; justify-content: center; gap: .5em; max-width: 100%; padding: 0 1em;
  background: var(--_raised); font-weight: 600; cursor: pointer; transition: border-color .12s, filter .12s;
}
button:hover, ::slotted(button:hover) { border-color: var(--_muted); }
button.primary, ::slotted(button.primary) { border-color: transparent; background: var(--_accent); color: var(--_on-accent); }
button.primary:hover, ::slotted(button.primary:hover) { filter: brightness(1.1); }
button.quiet { border-color: transparent; background: none; color: var(--_muted); }
button.quiet:hover { background: var(--_raised); color: var(--_text); }
button.danger { color: var(--_danger); }
button.small, button.square { min-height: 2.2em; padding: 0 .75em; }
button.square { width: 2.2em; padding: 0; }
button:disabled, button[aria-disabled="true"] { opacity: .5; cursor: default; }
.expander[aria-expanded="true"] .icon { rotate: 180deg; }
input, select { width: 100%; min-width: 0; padding: 0 .7em; background: color-mix(in srgb, var(--_raised) 45%, var(--_surface)); }
input:focus-visible, select:focus-visible { outline-offset: -1px; }
input:not([type], :placeholder-shown) { unicode-bidi: plaintext; }
select { text-overflow: ellipsis; }
input::placeholder { color: var(--_muted); }
input:disabled, select:disabled { border-color: transparent; opacity: 1; }
select:disabled { appearance: none; }
input[type="checkbox"], input[type="radio"] { flex: none; width: 1.15em; height: 1.15em; min-height: 0; margin: 0; outline-offset: 2px; }
input, progress { accent-color: var(--_accent); }
label { display: grid; gap: .3em; min-width: 0; color: var(--_muted); }
label.check { display: flex; align-items: center; gap: .6em; min-height: 24px; color: var(--_text); cursor: pointer; }
summary { width: fit-content; color: var(--_muted); cursor: pointer; }
details[open] > summary { margin-bottom: .7em; }
progress { appearance: none; width: 100%; height: 6px; border: 0; border-radius: 3px; background: var(--_line); overflow: hidden; }
progress::-webkit-progress-bar { background: var(--_line); }
progress::-webkit-progress-value { background: var(--_bar, var(--_accent)); }
progress::-moz-progress-bar { background: var(--_bar, var(--_accent)); }

.card { padding: 1.25em; border: 1px solid var(--_line); border-radius: calc(var(--_radius) * 1.5); background: var(--_surface); color: inherit; }
.stack, dialog[open] { display: grid; grid-template-columns: minmax(0, 1fr); align-content: start; gap: 1em; }
.tight { gap: .55em; }
.row, .actions { display: flex; align-items: center; gap: .6em; }
.wrap, .actions { flex-wrap: wrap; }
.actions { justify-content: end; }
.grow { flex: 1; min-width: 0; }
.clip { display: block; min-width: 0; overflow: hidden; text-overflow: ellipsis; white-space: nowrap; unicode-bidi: isolate; }
strong.clip { width: fit-content; max-width: 100%; }
.fields { display: grid; grid-template-columns: repeat(auto-fit, minmax(8.5em, 1fr)); gap: .8em; }
.fields > .check, .group { grid-column: 1 / -1; }
.group { padding: .6em .8em .8em; border: 1px solid var(--_line); border-radius: var(--_radius); }
.group > legend { padding: 0 .4em; }
.rows > li { padding: .55em 0; }
.rows > li + li { border-top: 1px solid var(--_line); }
.empty { padding: 2.5em 1em; color: var(--_muted); text-align: center; }
.badge { flex: none; max-width: 100%; padding: .05em .6em; border-radius: 1em; background: color-mix(in srgb, currentColor 14%, transparent); color: var(--_muted); font-size: max(.82em, 12px); font-weight: 600; }
.good { color: var(--_good); }
.warning { color: var(--_warning); }
.bad { color: var(--_danger); }
.accent, .verified { color: var(--_accent); }
.icon { display: block; flex: none; width: 1.15em; height: 1.15em; fill: none; stroke: currentColor; stroke-width: 1.5; stroke-linecap: round; stroke-linejoin: round; }
.pointing:dir(rtl) { scale: -1 1; }
.alert { padding: .6em .8em; border-radius: var(--_radius); background: color-mix(in srgb, var(--_danger) 12%, var(--_surface)); color: var(--_danger); }
.unseen, .alert:empty, [role="status"]:empty { position: absolute; width: 1px; height: 1px; padding: 0; overflow: hidden; clip-path: inset(50%); }

dialog { width: min(29em, 100vw - 1.5em); max-width: 100%; box-shadow: 0 12px 40px #0005; pointer-events: auto; }
dialog:not(:modal) { position: static; margin: 0 auto; }
dialog:modal { scroll-padding-bottom: 5em; }
dialog:modal > .actions:last-child, dialog:modal > form > .actions:last-child {
  position: sticky; bottom: -1.25em; margin: -.4em -1.25em -1.25em; padding: .4em 1.25em min(1.25em, 3vh); background: var(--_surface);
}
@media (max-height: 480px) {
  dialog:modal { max-height: calc(100dvh - .5em); }
  dialog:modal, dialog:modal > form { gap: .4em; }
}
dialog::backdrop { background: #05070bb3; }
@media (forced-colors: active) { progress { appearance: auto; height: 1em !important; } .badge { outline: 1px solid; } }
@media (pointer: coarse) {
  input, select { font-size: max(1em, 16px); }
  button, button.small, button.square, ::slotted(button), input, select, label.check { min-height: 44px; }
  button, ::slotted(button) { min-width: 44px; }
  summary { padding-block: 12px; }
}
@media (prefers-reduced-motion: reduce) { * { animation: none !important; transition: none !important; } }
`;

const sheets = new Map<string, CSSStyleSheet>();

/** Constructed sheets are parsed once for all elements, and a Content Security Policy does not count them as inline. */
export function sheetsFor(styles: string): CSSStyleSheet[] {
  return [THEME, styles].map((text) => {
    if (!sheets.has(text)) {
      const sheet = new CSSStyleSheet();
      sheet.replaceSync(text);
      sheets.set(text, sheet);
    }
    return sheets.get(text)!;
  });
}
