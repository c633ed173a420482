import { readFileSync } from "node:fs";
import { parse } from "dotenv";
import { describe, expect, it } from "vitest";
import { configText } from "../../../src/cli/setup/settings.ts";

const tracked = (file) => readFileSync(new URL(`../../../${file}`, import.meta.url), "utf8");

describe("the config that init writes", () => {
  it("is a clone's own when nothing was chosen", () => {
    expect(configText({})).toBe(tracked("roundtable.config.ts"));
  });

  it("reads only variables that .env.example lists", () => {
    const read = configText({}).match(/(?<=\(")[A-Z_]+/g);
    const readElsewhere = ["ANTHROPIC_API_KEY", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"];
    expect(Object.keys(parse(tracked(".env.example"))).sort()).toEqual([...read, ...readElsewhere].sort());
  });

  it("keeps a model's name as text", () => {
    expect(configText({ model: 'local/a"+b()+"' })).toContain(String.raw`model: "local/a\"+b()+\"",`);
  });
});
