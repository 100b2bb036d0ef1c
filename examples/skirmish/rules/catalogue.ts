// What there is to build. Lengths are in map units, times in ticks, and speeds in map units a tick.

export const SECOND = 20;

export type Armour = "flesh" | "metal" | "air" | "wall";

export interface Weapon {
  readonly range: number;
  readonly reload: number;
  readonly speed: number;
  /** The radius in which it hurts others than its target. */
  readonly splash: number;
  /** 0 where it cannot hit at all. */
  readonly damage: Readonly<Record<Armour, number>>;
}

export const WEAPONS = {
  rifle: { range: 130, reload: 14, speed: 45, splash: 0, damage: { flesh: 11, metal: 4, air: 4, wall: 4 } },
  gatling: { range: 150, reload: 6, speed: 45, splash: 0, damage: { flesh: 15, metal: 4, air: 8, wall: 4 } },
  rocket: { range: 185, reload: 36, speed: 15, splash: 0, damage: { flesh: 12, metal: 52, air: 60, wall: 34 } },
  cannon: { range: 175, reload: 30, speed: 26, splash: 0, damage: { flesh: 24, metal: 62, air: 0, wall: 50 } },
  mortar: { range: 340, reload: 70, speed: 11, splash: 48, damage: { flesh: 55, metal: 45, air: 0, wall: 130 } },
  laser: { range: 230, reload: 22, speed: 80, splash: 0, damage: { flesh: 42, metal: 55, air: 45, wall: 20 } },
  bomb: { range: 50, reload: 60, speed: 5, splash: 60, damage: { flesh: 80, metal: 100, air: 0, wall: 260 } },
  missile: { range: 170, reload: 22, speed: 18, splash: 0, damage: { flesh: 22, metal: 56, air: 40, wall: 28 } },
  lance: { range: 0, reload: 0, speed: 0, splash: 190, damage: { flesh: 900, metal: 900, air: 900, wall: 850 } },
} as const satisfies Record<string, Weapon>;
export type WeaponName = keyof typeof WEAPONS;

const unit = (cost: number, hp: number, radius: number, speed: number, armour: Armour, weapon: WeaponName | null) => ({
  cost,
  hp,
  radius,
  speed,
  armour,
  weapon,
});

export const UNITS = {
  rifleman: unit(100, 70, 9, 2.3, "flesh", "rifle"),
  rocketeer: unit(250, 70, 9, 2.1, "flesh", "rocket"),
  engineer: unit(400, 90, 9, 2.6, "flesh", null),
  harvester: unit(800, 800, 16, 3, "metal", null),
  buggy: unit(400, 220, 11, 5, "metal", "gatling"),
  tank: unit(700, 480, 14, 3, "metal", "cannon"),
  artillery: unit(900, 190, 14, 2.2, "metal", "mortar"),
  crawler: unit(2000, 1200, 16, 2.2, "metal", null),
  gunship: unit(1000, 340, 15, 5.5, "air", "missile"),
  bomber: unit(1400, 460, 16, 6, "air", "bomb"),
};
export type UnitKind = keyof typeof UNITS;

const building = (cost: number, hp: number, radius: number, power: number) => ({ cost, hp, radius, power });

export const BUILDINGS = {
  headquarters: building(2000, 5000, 48, 40),
  reactor: building(400, 700, 28, 100),
  refinery: building(1200, 1300, 38, -30),
  barracks: building(400, 900, 30, -20),
  factory: building(1200, 1500, 42, -40),
  turret: building(600, 900, 20, -30),
  airpad: building(1000, 1000, 34, -50),
  uplink: building(2500, 1300, 34, -150),
  derrick: building(0, 1000, 26, 0),
  spire: building(0, 1000, 50, 0),
};
export type BuildingKind = keyof typeof BUILDINGS;

/** Landmarks come with the map. They change hands, but are never sold or destroyed. */
export const isLandmark = (kind: string): boolean => kind === "derrick" || kind === "spire";

/** Each catalogue has a queue of its own, which spends `rate` credits a tick while the player has its `maker`. */
export const CATALOGUES = {
  structures: {
    maker: "headquarters",
    rate: 6,
    types: ["reactor", "barracks", "refinery", "factory", "turret", "airpad", "uplink"],
  },
  infantry: { maker: "barracks", rate: 3, types: ["rifleman", "rocketeer", "engineer"] },
  vehicles: { maker: "factory", rate: 5, types: ["harvester", "buggy", "tank", "artillery", "crawler"] },
  aircraft: { maker: "airpad", rate: 5, types: ["gunship", "bomber"] },
} as const;
export type Catalogue = keyof typeof CATALOGUES;
export type Product = (typeof CATALOGUES)[Catalogue]["types"][number];
export type Structure = (typeof CATALOGUES.structures.types)[number];

export const CATALOGUE_NAMES = Object.keys(CATALOGUES) as Catalogue[];
export const PRODUCTS = CATALOGUE_NAMES.flatMap((name): readonly Product[] => CATALOGUES[name].types);

/** What a product needs besides its maker. */
export const NEEDS: Partial<Record<Product, BuildingKind>> = {
  factory: "barracks",
  turret: "barracks",
  airpad: "factory",
  uplink: "airpad",
};

export const MISSIONS = ["hunt", "guard", "harvest"] as const;
export type Mission = (typeof MISSIONS)[number];

export const ANIMATIONS = ["beacon", "warning", "fireworks"] as const;

export const RULES = {
  maxArmies: 8,
  maxUnits: 120,
  maxBuildings: 40,
  maxQueue: 20,
  hordeSize: 10_000,
  startCredits: 3500,
  /** Computer players wait for so long, while the people watch the intro. */
  introTicks: 12 * SECOND,
  spireOpensAt: 240 * SECOND,
  holdToWin: 240 * SECOND,
  timeLimit: 720 * SECOND,
  captureTicks: 3 * SECOND,
  chargeTicks: 210 * SECOND,
  lanceTicks: 4 * SECOND,
  /** At an open table: from a defeat to a new base, and from a win to the next round. */
  breakTicks: 12 * SECOND,
  buildReach: 230,
  /** Wider than any unit, so that there is always a way round. */
  buildGap: 34,
  fullField: 12_000,
  fullLoad: 400,
};

/** Lockstride refuses a joiner whose copy of these differs. */
export const constants = { WEAPONS, UNITS, BUILDINGS, CATALOGUES, NEEDS, RULES };

export const isUnitKind = (kind: string): kind is UnitKind => kind in UNITS;
export const specOf = (kind: UnitKind | BuildingKind) => (isUnitKind(kind) ? UNITS[kind] : BUILDINGS[kind]);
export const catalogueOf = (type: Product): Catalogue =>
  CATALOGUE_NAMES.find((name) => (CATALOGUES[name].types as readonly Product[]).includes(type))!;
