import * as fc from "fast-check";
import { expect, it } from "vitest";
import { parseConfig } from "../../src/config/parse.ts";
import { secretsOf } from "../../src/config/secrets.ts";
import { Secrets } from "../../src/lib/secrets.ts";

function knowing(...values) {
  const secrets = new Secrets();
  for (const value of values) secrets.add(value);
  return secrets;
}

it("masks a secret as it is, in JSON, in a URL and in a file's bytes", () => {
  const secret = 'pä"ss/wörd';
  const secrets = knowing(secret);
  expect(secrets.redact(`${secret} ${JSON.stringify(secret)} ${encodeURIComponent(secret)}`)).toBe(
    '[secret] "[secret]" [secret]',
  );
  const among = (text) => Buffer.concat([Buffer.from([0xff, 0]), Buffer.from(text)]);
  expect(secrets.redactBytes(among(secret))).toEqual(among("[secret]"));
});

it("masks the longer of two secrets whole, and leaves placeholders alone", () => {
  expect(knowing("abcdefgh", "abcdefgh-123", "ollama").redact("abcdefgh-123 ollama")).toBe("[secret] ollama");
});

it("shows no part of a secret, wherever a draft is cut", async () => {
  const secret = fc.string({ unit: fc.constantFrom("A", "B"), minLength: 8, maxLength: 20 });
  const property = fc.property(secret, fc.nat(60), (value, length) => {
    const draft = knowing(value).redactDraft(`it is ${value}, yes ${value}.`.slice(0, length));
    expect("it is [secret], yes [secret].".startsWith(draft)).toBe(true);
  });
  await fc.assert(property, { seed: 1, numRuns: 500 });
});

it("finds the credentials in a config, and nothing else", () => {
  const config = parseConfig(
    {
      model: "a/b",
      database: { url: "postgres://bot:pw@db/roundtable" },
      web: { searxngUrl: "https://me:p%40ssword-1@search.example/?token=in-a-query" },
      mcp: {
        local: {
          command: "server",
          args: ["--api-key", "after-a-flag", "--token=joined-to-it", "--root", "/srv/notes"],
          env: { MYSQL_PWD: "in-a-variable", TOKEN_FILE: "/etc/token" },
        },
        hosted: {
          url: "https://mcp.example/s/0123456789abcdef01234567/mcp",
          headers: { "X-Team": "in-a-header", Authorization: "Bearer after-bearer", Accept: "application/json" },
        },
      },
    },
    "/project",
  );
  const secrets = secretsOf(config);
  const found =
    "p@ssword-1 in-a-query after-a-flag joined-to-it in-a-variable 0123456789abcdef01234567 in-a-header after-bearer";
  expect(new Set(secrets.redact(found).split(" "))).toEqual(new Set(["[secret]"]));
  expect(secrets.redact(config.database.url)).toBe("[secret]db/roundtable");
  const harmless = "/srv/notes /etc/token application/json roundtable pw";
  expect(secrets.redact(harmless)).toBe(harmless);
});
