// Bundles the bot with its dependencies, which about halves its start time and memory. Run by `npm run build`.
import {
  copyFileSync,
  existsSync,
  globSync,
  mkdirSync,
  mkdtempSync,
  renameSync,
  rmSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { createRequire } from "node:module";
import { join, parse } from "node:path";
import { build, type InputOptions, type Plugin, type RolldownOutput } from "rolldown";
import { dts } from "rolldown-plugin-dts";
import manifest from "../package.json" with { type: "json" };
import { licenseNotices } from "./licenses.ts";

const PUBLIC_ENTRIES = { index: "src/index.ts", testing: "src/testing/index.ts" };
const PAGE = "src/surfaces/web/page";

/** Native add-ons that bundled libraries try to load and do without. */
const OPTIONAL_ADDONS = ["zlib-sync", "bufferutil", "utf-8-validate", "canvas", "pg-native"];
/** Pi's image library, and what officeparser needs to recognise text in pictures and to draw or write PDFs. */
const UNUSED = [
  "@silvia-odwyer/photon-node",
  "tesseract.js",
  "puppeteer",
  "pdf-lib",
  "@pdf-lib/fontkit",
  "@napi-rs/canvas",
];

/** Pi's entry re-exports its whole terminal app, and does not say that loading it has no effect. */
const ONLY_IF_USED =
  /node_modules\/(@earendil-works\/pi-(coding-agent|tui|codemode)|highlight\.js|marked|yaml|semver|diff|hosted-git-info)\//;

/** Matches the named packages and any path inside them. */
function packages(names: string[]): (id: string) => boolean {
  return (id) => names.some((name) => id === name || id.startsWith(`${name}/`));
}

/** Rolldown only warns of an import that it cannot find, and the bundle would then fail at first use. */
const onLog: InputOptions["onLog"] = (level, log, report) => {
  report(log.code === "UNRESOLVED_IMPORT" ? "error" : level, log);
};

/** npm gives discord.js and @discordjs/rest a copy each of the same undici. One is enough to load. */
function oneUndiciForDiscord(): Plugin {
  const undici = createRequire(import.meta.resolve("discord.js")).resolve("undici");
  return {
    name: "one-undici-for-discord",
    resolveId: {
      filter: { id: /^undici$/ },
      handler: (_id, importer) => (importer?.includes("@discordjs") ? undici : null),
    },
  };
}

/** The program loads the extensions' copy of Pi from a bundle of its own. */
function piBundleApart(): Plugin {
  return {
    name: "pi-bundle-apart",
    resolveId: {
      filter: { id: /^\.\/pi-bundle\.ts$/ },
      handler: () => ({ id: "./extensions/pi-bundle.js", external: "absolute" }),
    },
  };
}

/** officeparser prefers a pdf.js that it finds installed, of whatever version, to the one in the bundle. */
function bundledPdfJs(): Plugin {
  return {
    name: "bundled-pdf-js",
    transform: {
      filter: { id: /node_modules[\\/]officeparser[\\/]/, code: "require.resolve" },
      handler: (code) => code.replaceAll("require.resolve", "undefined"),
    },
  };
}

/** Each worker is an entry of its own. */
function workerEntries(): Record<string, string> {
  return Object.fromEntries(globSync("src/**/*.worker.ts").map((path) => [parse(path).name, path]));
}

/** The console's page. Like `bundleCode`, it returns the modules that went in. */
async function bundlePage(dir: string): Promise<string[]> {
  const { output } = await build({
    input: { app: `${PAGE}/main.tsx` },
    platform: "browser",
    tsconfig: `${PAGE}/tsconfig.json`,
    onLog,
    output: { dir, comments: false, minify: true },
  });
  copyFileSync(`${PAGE}/app.css`, join(dir, "app.css"));
  return modulesOf(output);
}

function modulesOf(output: RolldownOutput["output"]): string[] {
  return output.flatMap((file) => (file.type === "chunk" ? file.moduleIds : []));
}

function codeOptions(input: Record<string, string>): InputOptions {
  // zod is installed for the public types alone. The other dependencies carry wasm, workers or binaries.
  const unbundled = Object.keys(manifest.dependencies).filter((name) => name !== "zod");
  return {
    input,
    platform: "node",
    external: packages([...unbundled, ...OPTIONAL_ADDONS, ...UNUSED]),
    // Makes Pi give extensions its bundled modules, where it would otherwise look in node_modules.
    transform: { define: { PI_BUNDLED_NODE: "true" } },
    treeshake: { moduleSideEffects: [{ test: ONLY_IF_USED, sideEffects: false }] },
    preserveEntrySignatures: "allow-extension",
    plugins: [oneUndiciForDiscord(), piBundleApart(), bundledPdfJs()],
    checks: { pluginTimings: false, eval: false },
    onLog,
  };
}

async function bundleCode(dir: string, options: InputOptions): Promise<string[]> {
  // discord.js recognises a Collection by the name of its class.
  const keepNames = { class: true, function: false };
  const { output } = await build({
    ...options,
    output: {
      dir,
      comments: false,
      // V8 keeps each source in memory, at two bytes a character once a single one is beyond Latin-1.
      minify: { compress: { keepNames }, mangle: { keepNames }, codegen: { asciiOnly: true } },
    },
  });
  return modulesOf(output);
}

async function bundleTypes(dir: string): Promise<void> {
  const errorsOnly = { info: () => {}, warn: () => {}, error: console.error };
  await build({
    input: PUBLIC_ENTRIES,
    platform: "node",
    external: packages(Object.keys({ ...manifest.dependencies, ...manifest.devDependencies })),
    plugins: [dts({ dtsOnly: true, logger: errorsOnly })],
    checks: { pluginTimings: false },
    onLog,
    output: { dir },
  });
}

/** Builds aside and renames, so that dist/ is never half written and a failed build leaves it as it was. */
async function replaceDist(): Promise<void> {
  const startedAt = new Date();
  mkdirSync(".runtime", { recursive: true });
  const staging = mkdtempSync(".runtime/build-");
  const next = join(staging, "next");
  try {
    const modules = [
      ...(await bundleCode(next, codeOptions({ cli: "src/cli/main.ts", ...PUBLIC_ENTRIES }))),
      // Apart, so that their entries do not split the program into more files.
      ...(await bundleCode(next, codeOptions(workerEntries()))),
      ...(await bundleCode(join(next, "extensions"), codeOptions({ "pi-bundle": "src/pi/extensions/pi-bundle.ts" }))),
      ...(await bundlePage(join(next, "console"))),
    ];
    writeFileSync(join(next, "THIRD-PARTY-LICENSES.md"), licenseNotices(modules));
    await bundleTypes(next);
    // A source edited during the build must count as newer than the build.
    utimesSync(join(next, "cli.js"), startedAt, startedAt);
    if (existsSync("dist")) renameSync("dist", join(staging, "previous"));
    renameSync(next, "dist");
  } finally {
    rmSync(staging, { recursive: true });
  }
  console.log(`Built dist/ in ${((Date.now() - startedAt.getTime()) / 1000).toFixed(1)} s.`);
}

await replaceDist();
