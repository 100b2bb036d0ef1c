import { showScreens } from "./screens.js";

showScreens();
