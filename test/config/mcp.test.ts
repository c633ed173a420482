// biome-ignore-all lint/suspicious/noTemplateCurlyInString: READMEs write variables this way.
import { expect, onTestFinished, test, vi } from "vitest";
import { parseConfig } from "../../src/config/parse.ts";
import { explain } from "../../src/lib/problem.ts";

const parse = (settings) => parseConfig({ model: "test/model", ...settings }, "/");

function complaint(settings): string {
  try {
    return JSON.stringify(parse(settings));
  } catch (error) {
    return error.errors.map(explain).join("\n");
  }
}

test("an mcpServers block is read as READMEs write it", () => {
  vi.stubEnv("TIDES_TOKEN", "a-token");
  onTestFinished(() => void vi.unstubAllEnvs());
  const { mcp } = parse({
    mcp: { own: { command: "sh", args: ["-c", "for n in 1; do echo ${n}; done"] } },
    mcpServers: {
      "tides.example": {
        type: "streamableHttp",
        serverUrl: "https://${TIDES_HOST:-tides.example}/mcp",
        headers: { Authorization: "Bearer ${TIDES_TOKEN}" },
        autoApprove: ["gauge"],
      },
      "awslabs.aws-documentation-mcp-server": { command: "uvx", args: ["${KEY}"], env: { KEY: "${env:TIDES_TOKEN}" } },
      spare: { url: "${NOT_SET_ANYWHERE}", disabled: true },
    },
  });
  expect(mcp).toMatchObject({
    own: { args: ["-c", "for n in 1; do echo ${n}; done"] },
    "tides.example": {
      url: "https://tides.example/mcp",
      headers: { Authorization: "Bearer a-token" },
      allow: ["gauge"],
    },
    "awslabs.aws-documentation-mcp-server": { args: ["a-token"], env: { KEY: "a-token" }, enabled: true },
    spare: { enabled: false },
  });
});

test.for([
  [
    { mcpServers: { a: { command: "x", env: { K: "${NOT_SET_ANYWHERE}" } } } },
    /mcpServers\.a: .*NOT_SET_ANYWHERE.*\.env/,
  ],
  [{ mcpServers: { a: { serverUrl: "tides.example" } } }, /mcpServers\.a\.url: not a web address/],
  [{ mcpServers: { a: { command: "x" } }, mcp: { a: { command: "y" } } }, /a is under mcp too/],
  [{ mcpServers: { a: { command: "x", disabld: true } } }, /Did you mean disabled\?/],
  [{ mcpServers: { a: { command: "x", colour: true } } }, /colour: unknown key\. Remove it/],
  [{ inputs: [] }, /inputs: unknown key\. Remove it/],
  [{ thinking: "ultra" }, /Write one of them/],
])("a wrong entry is named, with a hint only if one is near (case %$)", ([settings, expected]) => {
  expect(complaint(settings)).toMatch(expected);
});
