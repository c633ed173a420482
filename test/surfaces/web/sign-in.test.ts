import { expect, test } from "vitest";
import { DAY, MINUTE } from "../../../src/lib/time.ts";
import { openSqlite } from "../../../src/store/backends/sqlite.ts";
import { migrate } from "../../../src/store/migrations.ts";
import { isOwnHost, readAddress } from "../../../src/surfaces/web/address.ts";
import { SignIn } from "../../../src/surfaces/web/sign-in.ts";
import { Project } from "../../support/project.ts";

test("a link works once and for 15 minutes, and its session for 30 days, across restarts", async (context) => {
  const project = new Project();
  const store = openSqlite(project.path("test.db"));
  context.onTestFinished(() => store.close().then(() => project.remove()));
  await migrate(store);
  let now = 0;
  const signIn = new SignIn(store, () => now);
  const [used, late] = [signIn.newLink(), signIn.newLink()];
  const session = await signIn.redeem(used);
  expect(await signIn.redeem(used)).toBeUndefined();
  now = 15 * MINUTE;
  expect(await signIn.redeem(late)).toBeUndefined();

  const restarted = new SignIn(store, () => now);
  expect(await Promise.all([session, used, undefined].map((each) => restarted.admits(each)))).toEqual([
    true,
    false,
    false,
  ]);
  now = 30 * DAY;
  expect(await restarted.admits(session)).toBe(false);
});

test("a request must name loopback, or a host that the command line gave", () => {
  const headers = ["localhost:1", "[::1]:1", "192.0.2.1:1", "team.example", "localhost.team.example", ""];
  const accepted = (options) => headers.filter((header) => isOwnHost(readAddress({ port: "1", ...options }), header));
  expect(accepted({ host: "127.0.0.1" })).toEqual(headers.slice(0, 2));
  expect(accepted({ host: "0.0.0.0" })).toEqual(headers.slice(0, 3));
  expect(accepted({ host: "0.0.0.0", url: "https://team.example" })).toEqual(headers.slice(0, 4));
});

test("a bad port or URL is refused by name", () => {
  expect(() => readAddress({ host: "::1", port: "70000" })).toThrow("--port");
  expect(() => readAddress({ host: "::1", port: "1", url: "https://team.example/console" })).toThrow("--url");
});
