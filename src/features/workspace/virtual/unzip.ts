import { posix } from "node:path";
import { type CustomCommand, defineCommand } from "just-bash";
import { explain } from "../../../lib/problem.ts";

const USAGE = "usage: unzip [-l | -p] [-o | -n] [-q] FILE [NAME...] [-d FOLDER]";

/** just-bash has tar and gzip, but no unzip. A link in the archive becomes a plain file. */
export const unzip: CustomCommand = defineCommand("unzip", async (args, { fs, cwd }) => {
  const at = args.indexOf("-d");
  const folder = fs.resolvePath(cwd, at < 0 ? "." : (args[at + 1] ?? "."));
  const words = at < 0 ? args : args.toSpliced(at, 2);
  const flags = words.filter((word) => word.startsWith("-")).join("");
  const [file, ...patterns] = words.filter((word) => !word.startsWith("-"));
  if (!file || /[^-lponq]/.test(flags)) return { stdout: "", stderr: `${USAGE}\n`, exitCode: 2 };
  const isWanted = ({ name }: { name: string }): boolean =>
    patterns.length === 0 ||
    patterns.some(
      (pattern) => pattern === name || posix.matchesGlob(name.replaceAll("/", ":"), pattern.replaceAll("/", ":")),
    );

  const said: string[] = [];
  const faults: string[] = [];
  try {
    const { Archive } = await import("../../../lib/files/archive.ts");
    const archive = new Archive(await fs.readFileBuffer(fs.resolvePath(cwd, file)));
    const entries = archive.entries.filter(isWanted);
    if (entries.length === 0) faults.push("nothing in the archive matches");
    if (flags.includes("l")) said.push(...entries.map(({ name, size }) => `${String(size).padStart(10)}  ${name}\n`));
    for (const [stored, bytes] of Object.entries(flags.includes("l") ? {} : archive.unpack(isWanted))) {
      const name = stored.replaceAll("\\", "/");
      const path = posix.join(folder, name);
      if (flags.includes("p")) said.push(new TextDecoder().decode(bytes));
      else if (name.split("/").includes("..")) faults.push(`${name} leads outside the folder, and was left out`);
      else if (name.endsWith("/")) await fs.mkdir(path, { recursive: true });
      else if (!flags.includes("o") && (await fs.exists(path))) {
        if (!flags.includes("n")) faults.push(`${name} exists, and was kept; -o replaces it`);
      } else {
        await fs.mkdir(posix.dirname(path), { recursive: true });
        await fs.writeFile(path, bytes);
        if (!flags.includes("q")) said.push(`${posix.relative(cwd, path)}\n`);
      }
    }
  } catch (error) {
    faults.push(`${file}: ${explain(error)}`);
  }
  const stderr = faults.map((fault) => `unzip: ${fault}\n`).join("");
  return { stdout: said.join(""), stderr, exitCode: Number(faults.length > 0) };
});
