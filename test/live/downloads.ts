// Programs and weights, which are fetched once and kept out of git.
import { execFile } from "node:child_process";
import { createWriteStream, existsSync } from "node:fs";
import { mkdir, rename } from "node:fs/promises";
import { join, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { promisify } from "node:util";

export const CACHE = resolve(process.env.ROUNDTABLE_LIVE_DIR ?? join(import.meta.dirname, "../../.runtime/live"));

export const run = promisify(execFile);

/** The path of a program from conda-forge. Each package has a folder of its own, as some exclude each other. */
export async function program(name: string, spec: string): Promise<string> {
  const prefix = join(CACHE, spec.replaceAll(/[^\w.]+/g, "-").replace(/-$/, ""));
  const path = join(prefix, "bin", name);
  if (existsSync(path)) return path;
  await run("micromamba", ["create", "-qy", "-p", prefix, "--override-channels", "-c", "conda-forge", spec]).catch(
    (cause) => {
      if (cause.code !== "ENOENT") throw cause;
      throw new Error(`${name} is installed with micromamba, which is not on PATH. Install micromamba.`, { cause });
    },
  );
  return path;
}

/** A folder with these files of a model on Hugging Face. */
export async function weights(model: string, files: string[]): Promise<string> {
  const dir = join(CACHE, model);
  await mkdir(dir, { recursive: true });
  for (const file of files.filter((each) => !existsSync(join(dir, each)))) {
    const url = `https://huggingface.co/${model}/resolve/main/${file}`;
    const response = await fetch(url);
    if (!response.ok) throw new Error(`${url} answered ${response.status}. Try again, or put that file in ${dir}.`);
    await pipeline(response.body, createWriteStream(join(dir, `${file}.part`)));
    await rename(join(dir, `${file}.part`), join(dir, file));
  }
  return dir;
}
