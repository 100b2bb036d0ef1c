import { runRules } from "lockstride/worker";
import game from "./game.ts";

runRules(game, { view: ({ total }) => ({ total }) });
