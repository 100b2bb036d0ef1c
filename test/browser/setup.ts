// Runs for each test file, while the other modules are loaded once for each worker.
import { afterAll } from "vitest";
import { closeBrowsers } from "./running.ts";

afterAll(closeBrowsers);
