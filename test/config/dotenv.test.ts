import * as fc from "fast-check";
import { expect, test, vi } from "vitest";
import { loadDotenv, readVariables } from "../../src/config/dotenv.ts";
import { explain } from "../../src/lib/problem.ts";
import { Project } from "../support/project.ts";

function complaintOf(work: () => unknown) {
  try {
    work();
  } catch (error) {
    return explain(error);
  }
  throw new Error("It was accepted.");
}

test("any mix of line ends, marks, quotes, spaces and export gives the same variables", async () => {
  const value = fc.stringMatching(/^[\w./:-]{1,40}$/);
  const style = fc.record({
    mark: fc.constantFrom("", "\ufeff"),
    end: fc.constantFrom("\n", "\r\n", "\r"),
    prefix: fc.constantFrom("", "export ", "  "),
    equals: fc.constantFrom("=", " = ", "=\t", "\u00a0=\u00a0"),
    quote: fc.constantFrom("", '"', "'"),
    after: fc.constantFrom("", "  ", " # a NOTE_TO_SELF"),
  });
  await fc.assert(
    fc.property(value, value, style, (first, second, { mark, end, prefix, equals, quote, after }) => {
      const line = (name: string, text: string) => `${prefix}${name}${equals}${quote}${text}${quote}${after}`;
      const lines = [line("DISCORD_TOKEN", first), "", "# OLD_KEY=1", "LEFT_BLANK=", line("MY_KEY", second)];
      expect(readVariables(mark + lines.join(end))).toEqual({ DISCORD_TOKEN: first, MY_KEY: second });
    }),
    { seed: 2 },
  );
});

test("a quoted value may run over several lines", () => {
  expect(readVariables('NOTE="first\nsee OTHER_NAME too"\n')).toEqual({ NOTE: "first\nsee OTHER_NAME too" });
});

test.for([
  ["A=1\nset MY_KEY=hunter2", /line 2 is not of the form NAME=value/],
  ['$env:MY_KEY = "hunter2"', /line 1 is not of the form/],
  ["MY_KEY hunter2", /line 1 is not of the form/],
  ["MY_KEY=“hunter2”", /MY_KEY is in curly quotes/],
  ["MY_API_KEY=hunter2\u200b", /MY_API_KEY holds an invisible/],
  ["MY_API_KEY=sk-…hunter2", /MY_API_KEY holds .* character that no key has/],
  ['MY_KEY="hunter2\nOTHER_KEY=1', /opens MY_KEY is not closed/],
  ['export MY_KEY="hunter2";', /MY_KEY has a ; after its closing quote/],
  ["MY_KEY=hunter2\nOTHER_KEY=\nMY_KEY=", /MY_KEY has a value, but a later line leaves it blank/],
  [Buffer.from("\ufeffMY_KEY=hunter2", "utf16le").toString(), /not UTF-8/],
  [Buffer.from("MY_KEY=hunter2é", "latin1").toString(), /not UTF-8/],
] as const)("the slip in %j is named, and the value is not shown", ([text, cause]) => {
  const complaint = complaintOf(() => readVariables(text));
  expect(complaint).toMatch(cause);
  expect(complaint).not.toContain("hunter2");
});

test("the environment wins over the file, unless its variable is empty", (context) => {
  const project = new Project();
  context.onTestFinished(() => {
    vi.unstubAllEnvs();
    project.remove();
  });
  vi.stubEnv("SAMPLE_SET", "from the shell");
  vi.stubEnv("SAMPLE_EMPTY", "");
  project.write(".env", "SAMPLE_SET=from the file\nSAMPLE_EMPTY=from the file\n");
  loadDotenv(project.path(".env"));
  expect([process.env.SAMPLE_SET, process.env.SAMPLE_EMPTY]).toEqual(["from the shell", "from the file"]);
});

test("a .env that Notepad renamed, or that is a folder, is named", (context) => {
  const project = new Project();
  context.onTestFinished(() => project.remove());
  project.write(".env.txt", "A=1");
  expect(complaintOf(() => loadDotenv(project.path(".env")))).toMatch(/saved as \.env\.txt/);
  project.write(".env/inside", "");
  expect(complaintOf(() => loadDotenv(project.path(".env")))).toMatch(/it is a folder/);
});
