// One computer of lan.test.ts: `host TITLE [BIND]` or `search [BIND]`. It runs inside a network namespace only.

import { browse, host, join } from "lockstride";
import counter from "../cli/games/counter.ts";

const [job, ...rest] = process.argv.slice(2);
if (job === "host") {
  const match = await host(counter, { title: rest[0], bind: rest[1], port: 0 });
  console.log(`listening on port ${match.port}`);
} else {
  const bind = rest[0];
  const entries = await browse(counter, { lan: true, bind });
  for (const entry of entries) await (await join(counter, entry, { bind })).leave();
  console.log(JSON.stringify(entries.map(({ title, address }) => `${title} ${address}`).sort()));
}
