// The buttons under the selection, each with its key.
import { BUILDINGS, isLandmark, type Mission, UNITS } from "../../rules/catalogue.ts";
import type { Building, Unit } from "../../rules/state.ts";
import { type Commander, idsOf, isMaker, type Tool } from "./commander.ts";

export interface Action {
  readonly label: string;
  readonly key: string;
  readonly hint: string;
  /** For one that switches. */
  readonly on?: boolean;
  run(): void;
}

export function actionsFor(commander: Commander): Action[] {
  const { units, building } = commander;
  if (building) return buildingActions(commander, building);
  return units.length > 0 ? unitActions(commander, units) : [];
}

function toolAction(commander: Commander, tool: Tool, label: string, key: string, hint: string): Action {
  return {
    label,
    key,
    hint,
    on: commander.tool === tool,
    run: () => (commander.tool = commander.tool === tool ? null : tool),
  };
}

/** Those that need no selection. */
export const generalActions = (commander: Commander): Action[] => [
  { label: "Army", key: "Q", hint: "Select all your fighting units", run: () => commander.selectArmy() },
  toolAction(commander, "beacon", "Beacon", "B", "Show your allies a place"),
  toolAction(commander, "warning", "Warn", "W", "Warn your allies of a place"),
  toolAction(commander, "fireworks", "Cheer", "C", "Fireworks, for everyone to see"),
];

function unitActions(commander: Commander, group: Unit[]): Action[] {
  const { send } = commander;
  // Read when the button is pressed, by which time the selection may be another one with the same buttons.
  const units = () => idsOf(commander.units);
  const armed = group.filter(({ kind }) => UNITS[kind].weapon);
  function mission(name: Mission, able: Unit[], label: string, key: string, hint: string): Action | false {
    const on = able.every((unit) => unit.mission === name);
    const run = () => send("mission", on ? { units: units() } : { units: units(), mission: name });
    return able.length > 0 && { label, key, hint, on, run };
  }
  const actions: (Action | false)[] = [
    armed.length > 0 && toolAction(commander, "raid", "Attack", "A", "Go to a place, and fight on the way"),
    { label: "Stop", key: "S", hint: "Drop all orders", run: () => send("stop", { units: units() }) },
    { label: "Scatter", key: "X", hint: "Run apart, away from shells", run: () => send("scatter", { units: units() }) },
    mission("guard", armed, "Guard", "G", "Mission: defend a wide area, and return"),
    mission("hunt", armed, "Hunt", "H", "Mission: seek out the enemy's buildings"),
    mission(
      "harvest",
      group.filter(({ kind }) => kind === "harvester"),
      "Harvest",
      "V",
      "Mission: gather crystals",
    ),
    group.some(({ kind }) => kind === "crawler") && {
      label: "Deploy",
      key: "D",
      hint: "Become a headquarters",
      run: () => send("deploy", { units: units() }),
    },
  ];
  return actions.filter((action) => action !== false);
}

function buildingActions(commander: Commander, selected: Building): Action[] {
  const { send, source } = commander;
  const { id: building, kind } = selected;
  if (isLandmark(kind)) return [];
  function toggle(name: "repair" | "power", on: boolean, label: string, key: string, hint: string): Action {
    return { label, key, hint, on, run: () => send(name, { building, on: !on }) };
  }
  const base = [...source.state.buildings.values()].filter((it) => it.owner === source.seat && it.kind === kind);
  const actions: (Action | false)[] = [
    toggle("repair", selected.repairing, "Repair", "R", "Mend it, for credits"),
    BUILDINGS[kind].power < 0 &&
      toggle("power", selected.on, "Power", "O", "Switched off, it uses no power and does nothing"),
    isMaker(selected) && toolAction(commander, "rally", "Rally", "Y", "Where new units go"),
    isMaker(selected) && {
      label: "Primary",
      key: "M",
      hint: "New units come out of this one",
      on: selected.primary,
      run: () => send("primary", { building }),
    },
    // The rules allow selling the last headquarters. One stray key should not lose the match.
    (kind !== "headquarters" || base.length > 1) && {
      label: "Sell",
      key: "Delete",
      hint: "For up to half its price",
      run: () => send("sell", { building }),
    },
  ];
  return actions.filter((action) => action !== false);
}
