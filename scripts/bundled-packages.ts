// dist/ holds the code that it uses of every package that is not under `dependencies`. So an install is small, and a page
// without a bundler meets no bare import.
import { readdirSync, readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { join } from "node:path";
import type { Rolldown } from "tsdown";

/** What `pg` and `debug` use if it is there. */
const OPTIONAL_PEERS = ["pg-native", "supports-color"];
const REQUIRED = "\0required:";
const PACKAGE_FOLDER = /^.*node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/;
/** THIRD-PARTY-NOTICES.md covers these hundreds of packages at once. */
const STDLIB = /node_modules[\\/]@stdlib/;

/** Lets CommonJS packages run inside an ES module, where there is no `require`. */
export function withoutRequire(): Rolldown.Plugin {
  return {
    name: "without-require",
    resolveId: {
      order: "pre",
      handler(name, _importer, { kind }) {
        if (kind === "require-call" && (isBuiltin(name) || OPTIONAL_PEERS.includes(name))) return REQUIRED + name;
        return isBuiltin(name) ? { id: name.replace(/^(node:)?/, "node:"), external: true } : null;
      },
    },
    load(id) {
      if (!id.startsWith(REQUIRED)) return null;
      const name = id.slice(REQUIRED.length);
      return isBuiltin(name)
        ? `module.exports = process.getBuiltinModule("${name}");`
        : `module.exports = {}; throw Object.assign(new Error("${name} is left out"), { code: "MODULE_NOT_FOUND" });`;
    },
  };
}

/** Writes dist/licenses.md. */
export function licenses(): Rolldown.Plugin {
  return {
    name: "licenses",
    generateBundle(_options, files) {
      const modules = Object.values(files).flatMap((file) => (file.type === "chunk" ? file.moduleIds : []));
      const folders = modules.filter((id) => !STDLIB.test(id)).flatMap((id) => PACKAGE_FOLDER.exec(id)?.[0] ?? []);
      const sections = [...new Set(folders)].map(licenseOf).sort();
      const source = ["# Licences of the packages that are bundled in this folder\n", ...sections].join("\n");
      this.emitFile({ type: "asset", fileName: "licenses.md", source });
    },
  };
}

function licenseOf(folder: string): string {
  const read = (name: string) => readFileSync(join(folder, name), "utf8");
  const { name, version, license } = JSON.parse(read("package.json"));
  const names = readdirSync(folder);
  const texts = names.filter((it) => /^(licen[cs]e|notice)/i.test(it)).map(read);
  const inReadme = () => /^#+ *licen[cs]e\s+([\s\S]+)/im.exec(read(names.find((it) => /^readme/i.test(it))!))?.[1];
  const text = texts.join("\n") || inReadme();
  if (!text) throw new Error(`${name} comes without the text of its licence.`);
  return `## ${name} ${version} (${license})\n\n\`\`\`\`text\n${text.trim()}\n\`\`\`\`\n`;
}

/** For two faults of the Rolldown 1.0 in tsdown, whose newer versions need Node 22. */
export function rolldownWorkarounds(): Rolldown.Plugin {
  return {
    name: "rolldown-workarounds",
    transform: {
      filter: { id: /node_modules.*\.[cm]?js$/ },
      handler: (code) =>
        code
          // It unwraps such a call and forgets that it was pure, which keeps unused code. A parameter stops that.
          .replaceAll("/* @__PURE__ */ (() =>", "/* @__PURE__ */ ((_) =>")
          // A package that Rolldown built has variables with the names that it gives to its own wrappers.
          .replaceAll(/\brequire_(?=\w)/g, "required_"),
    },
  };
}
