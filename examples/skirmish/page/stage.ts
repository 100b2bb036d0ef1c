// Despite its name, this import makes pixi.js do without `eval`, which a page's security policy may forbid.
import "pixi.js/unsafe-eval";
import { Application, Container, Sprite } from "pixi.js";
import { constants } from "../rules/constants.ts";
import { type Art, createArt } from "./art.ts";

const { width, height } = constants;

export interface Stage {
  readonly app: Application;
  /** In the map's coordinates, scaled to fit the window. */
  readonly map: Container;
  readonly art: Art;
}

export async function createStage(parent: HTMLElement): Promise<Stage> {
  const app = new Application();
  await app.init({
    preference: hasGraphicsCard() ? "webgl" : "canvas",
    resizeTo: parent,
    autoStart: false,
    background: "#0a0f14",
    autoDensity: true,
    resolution: devicePixelRatio,
  });
  parent.append(app.canvas);
  const art = createArt();
  const map = app.stage.addChild(new Container());
  map.addChild(new Sprite({ texture: art.terrain, width, height }));

  function fitMap(): void {
    const scale = Math.min(app.screen.width / width, app.screen.height / height);
    map.scale.set(scale);
    map.position.set((app.screen.width - width * scale) / 2, (app.screen.height - height * scale) / 2);
  }
  fitMap();
  app.renderer.on("resize", fitMap);
  return { app, map, art };
}

/** Emulated WebGL is so slow that it holds up the match's timers. A plain canvas does better there. */
function hasGraphicsCard(): boolean {
  const gl = document.createElement("canvas").getContext("webgl", { failIfMajorPerformanceCaveat: true });
  if (!gl) return false;
  const name = gl.getParameter(gl.getExtension("WEBGL_debug_renderer_info")?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER);
  return !/swiftshader|llvmpipe/i.test(name);
}
