// What never moves: the light, the grass, the pen, the fence and the trees.
import { CircleGeometry, Color, DirectionalLight, Fog, HemisphereLight, Mesh, Scene } from "three";
import { MEADOW_RADIUS, onCircle, PEN_RADIUS } from "../rules/world.ts";
import { BOX, CONE, paint, part } from "./parts.ts";

const SKY = "#bfe3f5";
const WOOD = "#a5794c";
const POSTS = 48;

export function makeMeadow(): Scene {
  const scene = new Scene();
  scene.background = new Color(SKY);
  scene.fog = new Fog(SKY, 45, 110);
  const sun = new DirectionalLight("#fff3d6", 2.2);
  sun.position.set(-18, 30, 12);
  sun.castShadow = true;
  sun.shadow.mapSize.setScalar(2048);
  Object.assign(sun.shadow.camera, { left: -34, right: 34, top: 34, bottom: -34 });
  scene.add(sun, new HemisphereLight("#ffffff", "#6b8f4e", 1.5));
  scene.add(ground(200, "#58934a", -0.06), ground(MEADOW_RADIUS, "#79b356", -0.03), ground(PEN_RADIUS, "#e6c56e", 0));

  for (let post = 0; post < POSTS; post++) {
    const angle = (2 * Math.PI * post) / POSTS;
    const { x, z } = onCircle(MEADOW_RADIUS, angle);
    const rail = part(BOX, WOOD, [0.1, 0.16, (2 * Math.PI * MEADOW_RADIUS) / POSTS], [x, 0.75, z]);
    rail.rotation.y = -angle;
    scene.add(rail, part(BOX, WOOD, [0.25, 1.1, 0.25], [x, 0.55, z]));

    const tree = onCircle(MEADOW_RADIUS + 5 + 7 * Math.random(), angle);
    const height = 3 + 2 * Math.random();
    scene.add(part(CONE, post % 2 ? "#2f7048" : "#3f8450", [3, height, 3], [tree.x, 0.6 + height / 2, tree.z]));
    scene.add(part(BOX, "#6b4a2f", [0.4, 0.8, 0.4], [tree.x, 0.4, tree.z]));
  }
  for (let stake = 0; stake < 10; stake++) {
    const { x, z } = onCircle(PEN_RADIUS, (Math.PI * stake) / 5);
    scene.add(part(BOX, WOOD, [0.14, 1.3, 0.14], [x, 0.65, z]), part(CONE, "#e4523f", [0.45, 0.5, 0.45], [x, 1.5, z]));
  }
  return scene;
}

function ground(radius: number, colour: string, height: number): Mesh {
  const disc = new Mesh(new CircleGeometry(radius, POSTS).rotateX(-Math.PI / 2), paint(colour));
  disc.position.y = height;
  disc.receiveShadow = true;
  return disc;
}
