/** Distances are in pixels of the map, and speeds in pixels a tick. */
export const constants = {
  width: 1600,
  height: 900,
  baseCount: 16,
  baseRadius: 44,
  unitRadius: 14,
  maxUnits: 16,
  /** The order in which an army's units arrive, over and over. */
  roster: ["tank", "scout", "tank", "scout", "tank", "gun"],
  startingUnits: 8,
  reinforceEveryTicks: 50,
  shotSpeed: 20,
  kinds: {
    scout: { hp: 50, speed: 6, range: 120, reloadTicks: 8, damage: 4, spread: 1 },
    tank: { hp: 120, speed: 4, range: 150, reloadTicks: 22, damage: 16, spread: 4 },
    gun: { hp: 60, speed: 3, range: 250, reloadTicks: 45, damage: 36, spread: 9 },
  },
} as const;

export type Kind = keyof typeof constants.kinds;
