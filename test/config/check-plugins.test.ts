import { expect, test } from "vitest";
import { z } from "zod";
import { checkPlugins } from "../../src/config/check-plugins.ts";

const run = () => "";
const tool = (fields) => ({ name: "tide", description: "Tides", parameters: z.object({}), run, ...fields });
const command = (fields) => ({ name: "tide", description: "Tides", run, ...fields });
const option = (fields) => ({ name: "port", description: "Where", ...fields });

test("accepts names that only resemble taken ones", () => {
  const commands = ["models", "tide high", "tide low"].map((name) => command({ name, options: [option({})] }));
  expect(() => checkPlugins([{ name: "sea", tools: [tool({ name: "read_tide" })], commands }])).not.toThrow();
});

test.each([
  [{ tools: tool({}) }, "tools must be an array"],
  [{ tools: [undefined] }, "nothing missing"],
  [{ tools: [tool({ name: "high tide" })] }, "letters, digits"],
  [{ tools: [tool({}), tool({})] }, "taken"],
  [{ tools: [tool({ name: "mcp__sea__tide" })] }, "taken"],
  [{ tools: [tool({ description: "" })] }, "a description"],
  [{ tools: [tool({ tier: "everyone" })] }, "member, admin, owner"],
  [{ tools: [tool({ hold: true })] }, "hold to be a function"],
  [{ tools: [tool({ run: undefined })] }, "run function"],
  [{ tools: [tool({ parameters: z.string() })] }, "z.object"],
  [{ tools: [tool({ parameters: z.object({ at: z.date() }) })] }, "JSON Schema"],
  [{ commands: [command({ name: "Tide" })] }, "lower-case words"],
  [{ commands: [command({ name: "roundtable tide" })] }, "taken"],
  [{ commands: [command({}), command({ name: "tide low" })] }, "begins another"],
  [{ commands: [command({ options: [option({}), option({})] })] }, "its own name"],
  [{ commands: [command({ options: [option({ name: "Port" })] })] }, "lower-case name"],
  [{ commands: [command({ options: [option({ choices: [""] })] })] }, "1 to 100 characters"],
  [{ prompt: "Be brief." }, "prompt must be a function"],
])("refuses a faulty plugin by name (case %$)", (fields, fault) => {
  expect(() => checkPlugins([{ name: "sea", ...fields }])).toThrow(new RegExp(`in sea, .*${fault}`));
});
