import { type Service, startCoordinator } from "./start.ts";

/**
 * A Vite plugin that runs a coordinator, with optional login, for as long as the dev server. It defines `COORDINATOR` in
 * the page as its URL. With `--host` that URL contains `{host}`, which the page replaces by `location.hostname`.
 *
 * @example
 * const config = { plugins: [viteCoordinator()] };
 */
export function viteCoordinator(): { readonly name: string } {
  let coordinator: Service | undefined;
  const plugin = {
    name: "lockstride-coordinator",
    apply: (_: unknown, { command, mode, isPreview }: { command: string; mode: string; isPreview?: boolean }) =>
      command === "serve" && mode !== "test" && !isPreview,
    async config({ server }: { server?: { host?: string | boolean } }) {
      // It listens as widely as Vite does: on this machine alone, unless Vite is given --host.
      const host = server?.host || "127.0.0.1";
      const bind = host === true ? undefined : host;
      coordinator = await startCoordinator({ port: 0, bind, login: "optional" });
      const url = `http://${server?.host ? "{host}" : bind}:${coordinator.port}`;
      return { define: { COORDINATOR: JSON.stringify(url) } };
    },
    closeBundle: () => coordinator?.close(),
  };
  return plugin;
}
