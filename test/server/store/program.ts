// A server to be killed. Its one argument is its options, as JSON.
import { serve } from "lockstride/server";
import game from "./game.ts";

console.log("opening");
const server = await serve(game, { bind: "127.0.0.1", logFormat: "text", ...JSON.parse(process.argv[2]!) }).catch(
  (error) => {
    console.error(error.message);
    process.exit(1);
  },
);
const { tick, state, invite } = server.match;
const found = { tick, invite, joined: [...state.joined], port: server.port, bans: await server.console("/bans") };
process.on("SIGTERM", () => void server.close());
process.on("SIGUSR2", async () => {
  const name = `Pest${process.pid}`;
  await server.console(`/ban ${name}`);
  console.log(`banned ${name}.`);
});
console.log(`ready ${JSON.stringify(found)}`);
