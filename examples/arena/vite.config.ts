import { viteCoordinator } from "lockstride/server";
import { defineConfig, loadEnv } from "vite";

// The page finds its coordinator at COORDINATOR_URL, from the environment or from .env. Without that, `npm run dev`
// starts one, and a built page expects one where the page itself came from, as with `npm start`.
export default defineConfig(({ mode }) => {
  const { COORDINATOR_URL } = loadEnv(mode, ".", "COORDINATOR_");
  return {
    base: "./",
    define: { COORDINATOR: JSON.stringify(COORDINATOR_URL || "./") },
    // Phaser alone is 1.6 MB.
    build: { chunkSizeWarningLimit: 2500 },
    plugins: COORDINATOR_URL ? [] : [viteCoordinator()],
  };
});
