import { expect, test } from "vitest";
import { parseConfig } from "../../src/config/parse.ts";
import { secretsOf } from "../../src/config/secrets.ts";
import { explain } from "../../src/lib/problem.ts";

const parse = (repositories: object) => parseConfig({ model: "local/small", repositories }, "/project");

function complaint(repositories: object): string {
  try {
    return JSON.stringify(parse(repositories));
  } catch (error) {
    return error.errors.map(explain).join();
  }
}

test.each([
  ["../app", "/app"],
  ["file:///srv/my%20app.git", "/srv/my app.git"],
  ["git@github.com:acme/app.git", "git@github.com:acme/app.git"],
  ["ssh://git@example.com:2222/app", "ssh://git@example.com:2222/app"],
  ["https://example.com/app.git", "https://example.com/app.git"],
])("the url %s means %s, and a blank token none", (url, meant) => {
  expect(parse({ app: { url, token: "" } }).repositories.app).toEqual({ url: meant });
});

test.each([
  [{ "../up": { url: "a" } }, "not a repository's name"],
  [{ app: {} }, "repositories.app.url: it is missing"],
  [{ app: { url: "ext::sh -c id" } }, "not a repository's address"],
  [{ app: { url: "--upload-pack=id" } }, "not a repository's address"],
  [{ app: { url: "ftp://example.com/app" } }, "not a repository's address"],
  [{ app: { url: "https://me:100%private@example.com/app" } }, "put any password in token"],
  [{ app: { url: "ssh://me:private@example.com/app" } }, "put any password in token"],
  [{ app: { url: "a", token: "two private words" } }, "not a token"],
  [{ app: { url: "a", branch: "-f" } }, "not a branch's name"],
  [{ app: { url: "a", checks: "npm test" } }, "Did you mean check?"],
  [{ app: { url: "data/work/app" } }, "agents can write in /project/data/work/app"],
])("%j is refused, and no password is shown", (repositories, why) => {
  expect(complaint(repositories)).toContain(why);
  expect(complaint(repositories)).not.toContain("private");
});

test("a token, a password and a token in place of a user are masked, also as a header", () => {
  const secrets = secretsOf(
    parse({
      a: { url: "https://example.com/a", token: "first-token" },
      b: { url: "https://me:pass%20word%21@example.com/b" },
      c: { url: "https://a-token-in-place-of-a-user@example.com/c" },
    }),
  );
  const logins = ["x-access-token:first-token", "me:pass word!", "x-access-token:a-token-in-place-of-a-user"];
  const spellings = logins.flatMap((login) => [btoa(login), login.split(":")[1]]);
  expect(spellings.map((each) => secrets.redact(each))).toEqual(spellings.map(() => "[secret]"));
});
