import { parse } from "dotenv";
import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { withVariable } from "../../../src/cli/setup/env-file.ts";

describe("adding a variable to .env", () => {
  it.each([
    ["an empty file", "", "KEY=new\n"],
    ["a file without a last newline", "A=1", "A=1\nKEY=new\n"],
    ["a file with CRLF", "A=1\r\n", "A=1\r\nKEY=new\r\n"],
    ["a blank line for it", "# mine\r\nKEY=\r\nA=1\r\n", "# mine\r\nKEY=new\r\nA=1\r\n"],
    ["a blank in quotes, after export", 'export KEY = ""\n', "export KEY =new\n"],
    ["a blank after a byte-order mark", "\uFEFFKEY=\n", "\uFEFFKEY=new\n"],
    ["a line that is commented out", "# KEY=\n", "# KEY=\nKEY=new\n"],
    ["a longer name", "MY_KEY=\n", "MY_KEY=\nKEY=new\n"],
    ["a value already", "KEY=old\n", "KEY=old\n"],
  ])("keeps all else in %s", (_case, before, after) => {
    expect(withVariable(before, "KEY", "new")).toBe(after);
  });

  it("leaves one blank line to fill in, however often it is asked", () => {
    expect(withVariable(withVariable("", "KEY", ""), "KEY", "")).toBe("KEY=\n");
  });

  it("refuses a value that would start a line of its own", () => {
    expect(() => withVariable("", "KEY", "a\nOTHER=b")).toThrow("one line");
  });

  it("writes any key so that it reads back the same, and disturbs no neighbour", async () => {
    const value = fc.stringMatching(/^[\w$&#='"\\/+.-]{1,20}$/);
    const file = fc.constantFrom("A='1'\nB=\"2\"", "A='1'\r\nKEY=\r\nB=\"2\"\r\n", "KEY=''\nA=1\nB='2'\n");
    const readsBack = fc.property(file, value, (text, KEY) => {
      expect(parse(withVariable(text, "KEY", KEY))).toEqual({ A: "1", B: "2", KEY });
    });
    await fc.assert(readsBack, { seed: 1, numRuns: 1000 });
  });
});
