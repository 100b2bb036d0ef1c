import { invalidOption } from "../base/errors.ts";
import type { Setting } from "../console/hooks.ts";
import { MINUTE_MS, millisecondsOf } from "./config.ts";
import { MAX_AUTOSAVE_SLOTS, MAX_MINUTES } from "./options.ts";
import type { WorldStore } from "./store/world-store.ts";

/** The keys of `/config` that only a dedicated server has. */
export function autosaveSettings(store: WorldStore | undefined): Setting[] {
  function needed(): WorldStore {
    if (!store)
      throw invalidOption("Autosaves need a data folder. Start the server with --data-dir, or without --ephemeral.");
    return store;
  }
  return [
    {
      names: ["autosave-interval"],
      get: () => String(Number(((store?.autosaveMs ?? 0) / MINUTE_MS).toPrecision(6))),
      set(value) {
        const minutes = value === "never" ? 0 : /^\d+(\.\d+)?$/.test(value) ? Number(value) : Number.NaN;
        if (!(minutes <= MAX_MINUTES)) throw invalidOption(`Give 0 to ${MAX_MINUTES} minutes, where 0 is never.`);
        needed().autosaveMs = millisecondsOf(minutes);
      },
    },
    {
      names: ["autosave-slots"],
      get: () => String(store?.autosaveSlots ?? 0),
      set(value) {
        const slots = /^\d+$/.test(value) ? Number(value) : 0;
        if (slots < 1 || slots > MAX_AUTOSAVE_SLOTS) {
          throw invalidOption(`Give a whole number from 1 to ${MAX_AUTOSAVE_SLOTS}.`);
        }
        needed().autosaveSlots = slots;
      },
    },
  ];
}
