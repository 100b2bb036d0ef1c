import { constants } from "./constants.ts";
import type { Point } from "./geometry.ts";
import type { Unit } from "./state.ts";

const CELL_SIZE = 80;
const COLUMNS = Math.ceil(constants.width / CELL_SIZE);
const ROWS = Math.ceil(constants.height / CELL_SIZE);

const cellOf = (coordinate: number, cells: number): number =>
  Math.min(Math.max(Math.floor(coordinate / CELL_SIZE), 0), cells - 1);

/** Finds a unit's neighbours without looking at every other unit. */
export class Grid {
  private readonly cells = new Array<Unit[] | undefined>(COLUMNS * ROWS);

  constructor(units: Iterable<Unit>) {
    for (const unit of units) {
      const index = cellOf(unit.y, ROWS) * COLUMNS + cellOf(unit.x, COLUMNS);
      this.cells[index] ??= [];
      this.cells[index].push(unit);
    }
  }

  /** Visits the units within `radius`, and some beyond it, in the same order on every machine. */
  around({ x, y }: Point, radius: number, visit: (unit: Unit) => void): void {
    for (let row = cellOf(y - radius, ROWS); row <= cellOf(y + radius, ROWS); row++) {
      for (let column = cellOf(x - radius, COLUMNS); column <= cellOf(x + radius, COLUMNS); column++) {
        this.cells[row * COLUMNS + column]?.forEach(visit);
      }
    }
  }
}
