import { expect, test } from "vitest";
import { VERSION } from "../../src/base/version.ts";
import { packageVersion } from "../../src/cli/installation.ts";

test("the version in reports and files is the package's", () => {
  expect(VERSION).toBe(packageVersion());
});
