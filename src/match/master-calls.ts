import { equalBytes } from "@noble/ciphers/utils.js";
import { invalidOption, LockstrideError } from "../base/errors.ts";
import { saveToLoad } from "../files/save-file.ts";
import { checkSaveNumber, type SaveSlots } from "../files/save-slots.ts";
import { checkValues } from "../game/values.ts";
import { describe } from "../game/wording.ts";
import { packContent } from "../lockstep/shared/content.ts";
import { checkOptions } from "../options/check-options.ts";
import { OPEN_CHECKS } from "../options/host-checks.ts";
import type { OpenOptions } from "../options/options.ts";
import { MAX_NAME_LENGTH } from "../wire/limits.ts";
import { goOnline } from "./go-online.ts";
import { fromSave, type Lobby } from "./lobby.ts";
import { adminMasterOf, loadGame, masterOf, notAllowed, sealNow } from "./orders.ts";
import type { RunningMatch } from "./parts.ts";

const COMPUTER_CHECKS = {
  name: (value: unknown) =>
    typeof value === "string" && value.length <= MAX_NAME_LENGTH ? undefined : "a short string",
  profile: () => undefined,
};

/** The methods of `Match` that only its master may call. */
export class MasterCalls {
  private isOpening = false;

  constructor(private readonly parts: RunningMatch & { readonly lobby: Lobby; readonly saves: SaveSlots }) {}

  addComputer(computer: { name?: string; profile?: unknown }): void {
    const master = adminMasterOf(this.parts, "add a computer player");
    if (this.parts.lobby.isForSave) throw fromSave("with its own computer players. Add more after start().");
    checkOptions("addComputer", computer, COMPUTER_CHECKS);
    const profile = checkValues(this.parts.lobby.rules.profile, computer.profile, "The profile", "invalid-option");
    const { pendingNames } = master.sequencer;
    const { maxPlayers } = this.parts.settings.config;
    if (master.members.seatsTaken() + pendingNames.length >= maxPlayers) {
      throw new LockstrideError("full", `The match is full, at ${maxPlayers} players. Host with a higher maxPlayers.`);
    }
    const name = this.parts.lobby.session.roster.freeName(computer.name ?? "Computer", pendingNames);
    this.parts.peer.call(() => {
      master.sequencer.order({ kind: "addComputer", name, profile });
      master.commands.noteMastersOrder("addComputer", { name, profile }, this.parts.lobby.session.elapsedMs);
    });
    if (!this.parts.lobby.session.hasGame) sealNow(this.parts);
  }

  async open(options: OpenOptions): Promise<void> {
    checkOptions("open", options, OPEN_CHECKS);
    if (this.isOpening || this.parts.settings.config.listing.visibility !== "offline")
      throw notAllowed("This match is open already.");
    this.isOpening = true;
    try {
      await goOnline(this.parts, options, { cameByName: this.parts.lobby.cameByName });
    } finally {
      this.isOpening = false;
    }
  }

  resolveDesync(choice: "repair" | "continue" | { load: number }): Promise<void> {
    const master = masterOf(this.parts, "resolve a desync");
    if (!this.parts.replica.world.session.controls.halted)
      throw notAllowed('There is nothing to resolve unless the status is "out-of-sync".');
    if (typeof choice === "object" && choice !== null) return this.load(checkSaveNumber(choice.load));
    if (choice !== "repair" && choice !== "continue") {
      throw invalidOption(`The choice must be "repair", "continue" or { load: number }, not ${describe(choice)}.`);
    }
    this.parts.peer.call(() => master.desync.choose(choice));
    return Promise.resolve();
  }

  async load(number: number): Promise<void> {
    const parts = this.parts;
    const { rules, content: own } = adminMasterOf(parts, "load a save");
    // Behind any save that was asked for just before, which waits for its snapshot in the same way.
    await parts.replica.withSnapshot(() => {});
    const { game, content } = saveToLoad(await this.parts.saves.read(checkSaveNumber(number)), rules);
    if (!equalBytes(packContent(content).hash, own.packed.hash)) {
      throw new LockstrideError(
        "incompatible",
        `Save ${number} has other content than this match. Host a new match from it.`,
      );
    }
    const wasLoaded = await loadGame(parts, "load a save", game, { save: number, waits: true });
    if (parts.peer.closedBy) throw parts.peer.closedBy;
    if (!wasLoaded)
      throw notAllowed(`Save ${number} was not loaded, because another master or another load came first.`);
  }
}
