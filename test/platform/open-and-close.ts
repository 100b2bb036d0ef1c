import { once } from "node:events";
import { connect } from "node:net";
import { WebSocket } from "ws";
import { nodePlatform } from "../../src/platform/node/platform.ts";

// Leaves a silent connection and a WebSocket that never answers the closing handshake. Only the server's ends count.
const socket = await nodePlatform.openSocket({ port: 0, bind: "127.0.0.1" });
const silent = connect(socket.port!, "127.0.0.1").on("error", () => {});
const page = new WebSocket(`ws://127.0.0.1:${socket.port}`).on("error", () => {});
page.on("upgrade", (response) => response.socket.unref());
await once(page, "open");
page.send(Uint8Array.of(1));
page.pause();
silent.unref();
await socket.close();
console.log("closed");
