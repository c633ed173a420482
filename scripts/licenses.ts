import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

const PACKAGE_FOLDER = /^.*node_modules[\\/](?:@[^\\/]+[\\/])?[^\\/]+/;
const NOTICE_FILE = /^(licen[cs]e|copying|notice)/i;

/** A Markdown page with the licence of every package that one of the bundled modules belongs to. */
export function licenseNotices(modulePaths: string[]): string {
  const folders = new Set(modulePaths.flatMap((path) => path.match(PACKAGE_FOLDER) ?? []));
  const sections = new Set([...folders].map(noticeOf).sort());
  return ["# Third-party licences\n\nThe files in this folder include code from these packages.\n", ...sections].join(
    "\n",
  );
}

function noticeOf(folder: string): string {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const texts = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && NOTICE_FILE.test(entry.name))
    .map((entry) => `~~~~text\n${readFileSync(join(folder, entry.name), "utf8").trim()}\n~~~~`);
  const body = texts.join("\n\n") || "The package ships no licence file.";
  return `## ${name} ${version}\n\nDeclared licence: ${license ?? "none"}\n\n${body}\n`;
}
