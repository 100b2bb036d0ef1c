// Everything is built of three shapes. Meshes share them and their materials, so removing one leaves nothing to dispose of.
import {
  BoxGeometry,
  type BufferGeometry,
  ConeGeometry,
  IcosahedronGeometry,
  Mesh,
  MeshLambertMaterial,
  type Vector3Tuple,
} from "three";

export const BALL = new IcosahedronGeometry(0.5, 1);
export const BOX = new BoxGeometry();
export const CONE = new ConeGeometry(0.5, 1, 7);

const materials = new Map<string, MeshLambertMaterial>();

export function paint(color: string): MeshLambertMaterial {
  if (!materials.has(color)) materials.set(color, new MeshLambertMaterial({ color, flatShading: true }));
  return materials.get(color)!;
}

export function part(shape: BufferGeometry, colour: string, size: Vector3Tuple, place: Vector3Tuple): Mesh {
  const mesh = new Mesh(shape, paint(colour));
  mesh.scale.set(...size);
  mesh.position.set(...place);
  mesh.castShadow = true;
  return mesh;
}
