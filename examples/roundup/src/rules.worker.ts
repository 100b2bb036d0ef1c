// The worker's script. The rules and their prediction run here, so they take no time from drawing.
import { runRules } from "lockstride/worker";
import game from "./game.ts";
import { view } from "./view.ts";

runRules(game, { view });
