import { join } from "lockstride";
import game, { constants } from "./game.ts";

const match = await join(game, `${location.hostname}:7340`, { name: `Guest ${Date.now() % 10_000}` });
const canvas = document.querySelector("canvas")!;
const pen = canvas.getContext("2d")!;
const pixelsPerMetre = canvas.width / constants.width;

canvas.onclick = ({ offsetX, offsetY }) => {
  const { world, balls } = match.state;
  const ball = world.getRigidBody(balls.get(match.seat!)!).translation();
  const angle = Math.atan2((canvas.height - offsetY) / pixelsPerMetre - ball.y, offsetX / pixelsPerMetre - ball.x);
  match.send("kick", { x: Math.round(100 * Math.cos(angle)), y: Math.round(100 * Math.sin(angle)) });
};

// `match.state` is read anew each time: after a repair it holds another world, and the old one is freed.
match.on("tick", () => {
  const { world, balls } = match.state;
  const { ballRadius, crateSize } = constants;
  const seats = new Map([...balls].map(([seat, handle]) => [handle, seat]));
  pen.reset();
  world.forEachRigidBody((body) => {
    const { x, y } = body.translation();
    const seat = seats.get(body.handle);
    pen.setTransform(pixelsPerMetre, 0, 0, -pixelsPerMetre, x * pixelsPerMetre, canvas.height - y * pixelsPerMetre);
    pen.rotate(body.rotation());
    pen.beginPath();
    if (seat === undefined) pen.rect(-crateSize / 2, -crateSize / 2, crateSize, crateSize);
    else pen.arc(0, 0, ballRadius, 0, 2 * Math.PI);
    pen.fillStyle = seat === undefined ? "peru" : seat === match.seat ? "crimson" : "steelblue";
    pen.fill();
  });
});
