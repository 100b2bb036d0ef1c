export const MATCH_STYLES = `
  :host { display: contents; }
  .frame { position: fixed; inset: var(--lockstride-inset, 0); z-index: 1000; display: grid; gap: .6em; padding: .75em; pointer-events: none;
    grid-template: "toolbar toolbar toolbar" auto ". news panel" minmax(0, 1fr) "chat chat ." auto / minmax(0, 1fr) minmax(0, auto) minmax(23em, 1fr); }
  @media (min-width: 981px) { .frame:not(.lobby):has(.panel[hidden]) { grid-template-columns: minmax(0, 1fr) minmax(0, auto) minmax(0, 1fr); } }
  .toolbar { grid-area: toolbar; container-type: inline-size; flex-wrap: wrap; justify-content: end; gap: .35em; }
  .toolbar button, ::slotted([slot="toolbar"]) { min-height: 2.3em; padding: 0 .75em; background: var(--_surface); pointer-events: auto; }
  @media (pointer: coarse) { .toolbar button, ::slotted([slot="toolbar"]) { min-height: 44px; } }
  .toolbar button[aria-expanded="true"] { border-color: var(--_accent); color: var(--_accent); }
  .watching { padding: .35em .9em; background: var(--_surface); font-size: 1em; }
  .panel { grid-area: panel; z-index: 1; place-self: start end; width: 23em; max-width: 100%; max-height: 100%; padding: 1em; overflow-y: auto; box-shadow: 0 12px 40px #0005; pointer-events: auto; }
  .panel h2 { font-size: 1.05em; }
  .panel > .row button { margin: -.4em; }
  .news { grid-area: news; z-index: 1; display: flex; flex-direction: column; align-self: start; max-height: 100%; overflow-y: auto; margin: 0 -.6em; padding: 0 .6em; }
  .news > ::part(dialog) { box-shadow: 0 2px 6px #0005; }
  .news > :not(lockstride-notices)::part(dialog), .news > .alert { margin-bottom: .6em; }
  /* Only its field takes room. The lines rise behind the dialogs, which they would otherwise squeeze, even once faded. */
  .chat { grid-area: chat; display: flex; flex-direction: column; justify-content: end; width: min(25em, 100%); height: 2.55em; }
  .chat:focus-within { z-index: 2; }
  .chat > * { flex: none; }
  .chat h2 { display: none; }
  lockstride-lobby { grid-area: lobby; }

  .frame.lobby { inset: 0; gap: 1.1em; padding: clamp(.75em, 6vh, 4em) max(.9em, 50vw - 37em) 0; overflow-y: auto; scroll-padding-bottom: 9em; background: var(--_backdrop); pointer-events: auto;
    grid-template: "toolbar toolbar" auto "lobby invite" auto "lobby chat" 1fr / minmax(0, 1fr) 26em; }
  .lobby .invite { grid-area: invite; }
  .lobby:not(:has(.invite)) .chat { grid-row-start: invite; }
  .lobby .chat { z-index: auto; gap: .5em; width: auto; height: 22em; margin-bottom: .9em; padding: 1.25em; }
  .lobby .chat h2 { display: block; }
  .lobby .chat lockstride-chat { flex: 1; min-height: 0; }
  .lobby .news { position: fixed; inset: 4.5em 0 auto; max-height: calc(100% - 4.5em); margin: 0; padding-inline: .75em; pointer-events: none; }

  @media (max-width: 980px) {
    .frame { grid-template: "toolbar" auto "news" minmax(0, max-content) "panel" minmax(0, max-content) "." 1fr "chat" auto / minmax(0, 1fr); row-gap: 0; }
    .frame:not(.lobby) .toolbar { margin-bottom: .6em; }
    .frame:not(.lobby) .chat { margin-top: .6em; }
    .frame.lobby { grid-template: "toolbar" max-content "invite" max-content "lobby" max-content "chat" max-content / minmax(0, 1fr); gap: .75em; padding-top: .75em; }
    .lobby:not(:has(.invite)) .chat { grid-row-start: chat; }
  }
  @container (max-width: 50em) { .frame:not(.lobby) .toolbar .label { display: none; } }`;
