import { type CoordinatorOptions, type Service, startCoordinator } from "lockstride/server";
import { defineConfig, loadEnv, type Plugin } from "vite";

export default defineConfig(({ command, mode }) => {
  // From the environment or from .env, under the names that `npm start` reads too.
  const env = loadEnv(mode, ".", "LOCKSTRIDE_DISCORD_");
  const discord: CoordinatorOptions = {
    discordClientId: env.LOCKSTRIDE_DISCORD_CLIENT_ID || undefined,
    discordClientSecret: env.LOCKSTRIDE_DISCORD_CLIENT_SECRET || undefined,
    discordBotToken: env.LOCKSTRIDE_DISCORD_BOT_TOKEN || undefined,
    discordUrl: env.LOCKSTRIDE_DISCORD_URL || undefined,
  };
  return {
    base: "./",
    define: { CLIENT_ID: JSON.stringify(discord.discordClientId ?? "") },
    // Discord comes through a tunnel. If yours is not Cloudflare's, name its domain here.
    server: { allowedHosts: [".trycloudflare.com"] },
    plugins: command === "serve" && mode !== "test" ? [ownCoordinator(discord)] : [],
  };
});

/** Puts a coordinator behind the page's own address, as `npm start` does. */
function ownCoordinator(options: CoordinatorOptions): Plugin {
  let coordinator: Service | undefined;
  return {
    name: "lockstride-coordinator",
    async config() {
      coordinator = await startCoordinator({ ...options, port: 0, bind: "127.0.0.1" });
      return { server: { proxy: { "/v1": { target: coordinator.url, ws: true } } } };
    },
    closeBundle: () => coordinator?.close(),
  };
}
