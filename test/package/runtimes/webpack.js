// `node webpack.js TARGET ENTRY` does what webpack's command does without a configuration, but for the slow minifier.
import { resolve } from "node:path";
import webpack from "webpack";

const [target, entry] = process.argv.slice(2);
const output = { path: resolve("out", target), ...(target === "node" && { filename: "[name].cjs" }) };
webpack({ mode: "production", target, entry, output, optimization: { minimize: false } }, (error, stats) => {
  console.log(error ?? stats.toString("errors-warnings"));
  if (error || stats.hasErrors()) process.exit(1);
});
