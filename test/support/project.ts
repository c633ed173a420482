import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { inspect } from "node:util";

const REPOSITORY = fileURLToPath(new URL("../..", import.meta.url));

/** A value that goes into the config file as this expression, such as `code('env("KEY")')`. */
export function code(expression: string): object {
  return { [inspect.custom]: () => expression };
}

/** A user's project in a temporary folder, with this package installed and an empty home directory beside it. */
export class Project {
  readonly #root = realpathSync(mkdtempSync(join(tmpdir(), "roundtable-")));
  readonly dir = join(this.#root, "project");
  readonly home = join(this.#root, "home");

  constructor() {
    mkdirSync(this.home);
    mkdirSync(join(this.#root, "node_modules"));
    symlinkSync(REPOSITORY, join(this.#root, "node_modules", "roundtable"));
    this.write("package.json", '{ "type": "module" }\n');
  }

  path(file: string): string {
    return join(this.dir, file);
  }

  write(file: string, content: string | Buffer): void {
    mkdirSync(dirname(this.path(file)), { recursive: true });
    writeFileSync(this.path(file), content);
  }

  writeConfig(config: object): void {
    const literal = inspect(config, { depth: null, maxArrayLength: null, maxStringLength: null });
    this.write("roundtable.config.ts", `import { env } from "roundtable";\n\nexport default ${literal};\n`);
  }

  remove(): void {
    rmSync(this.#root, { recursive: true, force: true, maxRetries: 3 });
  }
}
