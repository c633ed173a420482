import { expect, test } from "vitest";
import { isAuthentic } from "../../../src/features/triggers/credentials.ts";
import { MINUTE } from "../../../src/lib/time.ts";

const passes = (secret: string, headers: Record<string, string>, body: string, now = 0) =>
  isAuthentic(secret, (name) => headers[name], Buffer.from(body), now);

test("a bearer token must be the whole secret", () => {
  const given = ["Bearer open-sesame", "bearer  open-sesame", "Bearer open-sesam", "open-sesame", "Bearer ", ""];
  const passed = given.filter((authorization) => passes("open-sesame", { authorization }, ""));
  expect(passed).toEqual(given.slice(0, 2));
});

test("the example in GitHub's documentation passes, and not with another body", () => {
  const headers = { "x-hub-signature-256": "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17" };
  expect(passes("It's a Secret to Everybody", headers, "Hello, World!")).toBe(true);
  expect(passes("It's a Secret to Everybody", headers, "Hello, World?")).toBe(false);
});

test("the Standard Webhooks example passes for five minutes, beside other signatures, and only with its own id", () => {
  const [secret, body, at] = ["whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw", '{"test": 2432232314}', 1_614_265_330_000];
  const headers = {
    "webhook-id": "msg_p5jXN8AQM9LWM0D4loKWxJek",
    "webhook-timestamp": "1614265330",
    "webhook-signature": "v1,b2xk v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=",
  };
  const passed = [-6, 0, 5, 6].map((minutes) => passes(secret, headers, body, at + minutes * MINUTE));
  expect(passed).toEqual([false, true, true, false]);
  expect(passes(secret, { ...headers, "webhook-id": "another" }, body, at)).toBe(false);
});

test("GitLab's token must be the whole secret", () => {
  const given = ["open-sesame", "open-sesam", ""];
  expect(given.filter((token) => passes("open-sesame", { "x-gitlab-token": token }, ""))).toEqual(["open-sesame"]);
});
