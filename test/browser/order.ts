import { BaseSequencer, type TestSpecification } from "vitest/node";

/** The long files, so that none is left to run alone at the end. The first measures a pace, so it gets two light neighbours. */
const FIRST = ["hidden", "ui/match", "ui/menu", "hosting", "skirmish", "slow"];

function placeOf({ moduleId }: TestSpecification): number {
  const place = FIRST.findIndex((name) => moduleId.endsWith(`/browser/${name}.test.ts`));
  return place < 0 ? FIRST.length : place;
}

export class LongFilesFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    return (await super.sort(files)).sort((a, b) => placeOf(a) - placeOf(b));
  }
}
