import { expect, test } from "vitest";
import { LoginPace } from "../../../src/surfaces/discord/login-pace.ts";

const [MINUTE, DAY] = [60_000, 86_400_000];

/** The waits before each login of a day, where `lasts` says how long each session does. */
async function waitsOfADay(lasts: (login: number) => number): Promise<number[]> {
  let now = 0;
  const after = (ms: number, fire: () => void) => {
    now += ms;
    queueMicrotask(fire);
    return () => {};
  };
  const pace = new LoginPace({ log: { warn() {} } as never, clock: () => now, timers: { after, every: after } });
  const waits: number[] = [];
  while (now < DAY) {
    const from = now;
    await pace.waitForIdentify(0, new AbortController().signal);
    waits.push(now - from);
    now += lasts(waits.length);
  }
  return waits;
}

test("a gateway that drops each login is tried more and more slowly", async () => {
  const seconds = (await waitsOfADay(() => 0)).map((ms) => ms / 1000);
  expect(seconds.slice(0, 9)).toEqual([0, 5, 5, 5, 5, 10, 20, 40, 80]);
});

test("however long the sessions last, a day has under 200 logins", async () => {
  for (const minutes of [0, 1, 2, 5, 9, 11, 30, 120]) {
    for (const every of [1, 3, 8, 12]) {
      const { length } = await waitsOfADay((login) => (login % every === 0 ? minutes * MINUTE : 0));
      expect(length, `every ${every}th session lasts ${minutes} minutes`).toBeLessThan(200);
    }
  }
});

test("a rare drop costs no wait", async () => {
  expect(new Set(await waitsOfADay(() => 15 * MINUTE))).toEqual(new Set([0]));
});
