import { type Service, startCoordinator } from "lockstride/server";
import { defineConfig, loadEnv, type Plugin } from "vite";

// The page finds its coordinator at COORDINATOR_URL, from the environment or from .env. Without that, `npm run dev`
// starts one, and a built page expects one where the page itself came from, as with `npm start`.
export default defineConfig(({ command, mode }) => {
  const { COORDINATOR_URL } = loadEnv(mode, ".", "COORDINATOR_");
  return {
    base: "./",
    define: { COORDINATOR: JSON.stringify(COORDINATOR_URL || "./") },
    // Vite would find the worker's imports only when the first match starts, and then reload the page.
    optimizeDeps: { entries: ["index.html", "src/rules.worker.ts"] },
    // three.js alone is over 500 kB.
    build: { chunkSizeWarningLimit: 1200 },
    plugins: command === "serve" && mode !== "test" && !COORDINATOR_URL ? [ownCoordinator()] : [],
  };
});

function ownCoordinator(): Plugin {
  let coordinator: Service | undefined;
  return {
    name: "lockstride-coordinator",
    async config({ server }) {
      // It listens as widely as Vite does: on this machine alone, unless you add --host.
      const host = server?.host || "127.0.0.1";
      const bind = host === true ? undefined : host;
      coordinator = await startCoordinator({ port: 0, bind, login: "optional" });
      const url = `http://${server?.host ? "{host}" : bind}:${coordinator.port}`;
      return { define: { COORDINATOR: JSON.stringify(url) } };
    },
    closeBundle: () => coordinator?.close(),
  };
}
