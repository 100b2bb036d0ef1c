import { runRules } from "lockstride/worker";
import { heavyGame, STEP_MS, view } from "./game.ts";

runRules(heavyGame(STEP_MS), { view });
