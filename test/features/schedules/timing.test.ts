import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { nextRun, readWhen } from "../../../src/features/schedules/timing.ts";
import { DAY, HOUR, MINUTE } from "../../../src/lib/time.ts";

/** Zone, moment of the change, and the offset in hours before and after it. */
const CHANGES = [
  ["America/New_York", "2024-03-10T07:00Z", -5, -4],
  ["America/New_York", "2024-11-03T06:00Z", -4, -5],
  ["Europe/Berlin", "2024-03-31T01:00Z", 1, 2],
  ["Europe/Berlin", "2024-10-27T01:00Z", 2, 1],
  ["Australia/Lord_Howe", "2024-04-06T15:00Z", 11, 10.5],
  ["Australia/Lord_Howe", "2024-10-05T15:30Z", 10.5, 11],
  ["America/Santiago", "2024-04-07T03:00Z", -3, -4],
  ["America/Santiago", "2024-09-08T04:00Z", -4, -3],
  ["America/Nuuk", "2024-03-31T01:00Z", -2, -1],
  ["Antarctica/Troll", "2024-03-31T01:00Z", 0, 2],
  ["Antarctica/Troll", "2024-10-27T01:00Z", 2, 0],
] as const;

const stepsOf = (from, to, step) => Array.from({ length: (to - from) / step }, (_, index) => from + index * step);

describe.each(CHANGES)("in %s around %s", (zone, written, hoursBefore, hoursAfter) => {
  const change = Date.parse(written);
  const [before, after] = [hoursBefore * HOUR, hoursAfter * HOUR];
  /** A time of day belongs to the old offset until the clocks have shown it under that, or jumped over it. */
  const momentOf = (reading) => reading - (reading < change + Math.max(before, after) ? before : after);
  const minutes = fc.subarray([0, 10, 15, 30, 40, 55], { minLength: 1 });
  // More often than not close to the change, as when the bot is restarted in the middle of it.
  const now = fc
    .oneof(fc.integer({ min: -3 * HOUR, max: 3 * HOUR }), fc.integer({ min: -DAY, max: DAY }))
    .map((distance) => change + distance);
  const runsOf = (cron, from, amount) => {
    let last = from;
    return Array.from({ length: amount }, () => (last = nextRun(cron, last, zone)));
  };

  test("each time of day comes due once", async () => {
    const hours = fc.subarray([0, 1, 2, 3, 4, 12, 23], { minLength: 1 });
    const readings = stepsOf(change - 2 * DAY, change + 8 * DAY, 5 * MINUTE).map((reading) => new Date(reading));
    await fc.assert(
      fc.property(minutes, hours, now, (minutes, hours, now) => {
        const due = readings.filter((at) => minutes.includes(at.getUTCMinutes()) && hours.includes(at.getUTCHours()));
        const moments = [...new Set(due.map((at) => momentOf(at.getTime())))].sort((a, b) => a - b);
        expect(runsOf(`${minutes} ${hours} * * *`, now, 5)).toEqual(moments.filter((at) => at > now).slice(0, 5));
      }),
      { seed: 1, numRuns: 60 },
    );
  });

  test("a job for every hour keeps its pace", async () => {
    const moments = stepsOf(change - 2 * DAY, change + 2 * DAY, 5 * MINUTE);
    const minuteAt = (moment) => new Date(moment + (moment < change ? before : after)).getUTCMinutes();
    await fc.assert(
      fc.property(minutes, now, (minutes, now) => {
        const due = moments.filter((moment) => moment > now && minutes.includes(minuteAt(moment)));
        expect(runsOf(`${minutes} * * * *`, now, 5)).toEqual(due.slice(0, 5));
      }),
      { seed: 1, numRuns: 30 },
    );
  });

  test("a reminder for any local time has one moment", () => {
    for (const reading of stepsOf(change + before - 3 * HOUR, change + before + 3 * HOUR, 15 * MINUTE)) {
      const at = new Date(reading).toISOString().slice(0, 16);
      expect(readWhen({ at }, 0, zone), at).toEqual({ dueAt: momentOf(reading) });
    }
  });
});

describe("reading when", () => {
  const now = Date.parse("2024-07-05T12:00Z");
  const read = (when) => readWhen(when, now, "Asia/Tokyo");

  test.each([
    [{ in_minutes: 0.5 }, "2024-07-05T12:00:30Z"],
    [{ at: "2024-07-06 09:00" }, "2024-07-06T00:00Z"],
    [{ at: "2024-07-06T09:00:10.000z" }, "2024-07-06T09:00:10Z"],
    [{ at: "2024-07-06T09:00+0200" }, "2024-07-06T07:00Z"],
    [{ cron: "30 9 * * MON-FRI" }, "2024-07-08T00:30Z"],
    [{ cron: "*/5 * * * *" }, "2024-07-05T12:05Z"],
    [{ cron: "*/5 0-22 * * *" }, "2024-07-05T12:05Z"],
    [{ cron: "@daily" }, "2024-07-05T15:00Z"],
    [{ cron: "0 9 29 2 *" }, "2028-02-29T00:00Z"],
  ])("takes %j", (when, moment) => {
    expect(read(when).dueAt).toBe(Date.parse(moment));
  });

  test.each([
    [{}, /exactly one/],
    [{ in_minutes: 5, cron: "@daily" }, /exactly one/],
    [{ in_minutes: 0 }, /above 0/],
    [{ in_minutes: 1e12 }, /ten years/],
    [{ at: "tomorrow" }, /Write at like/],
    [{ at: "2025-02-30T09:00" }, /real date/],
    [{ at: "2025-02-03T09:00+99:00" }, /Write at like/],
    [{ at: "2024-07-05T20:59" }, /in the past/],
    [{ cron: "* * * * *" }, /five minutes/],
    [{ cron: "*/7 * * * *" }, /five minutes/],
    [{ cron: "1,58 0,23 * * *" }, /five minutes/],
    [{ cron: "0 0 9 * * *" }, /five fields/],
    [{ cron: "61 9 * * *" }, /cannot be read/],
    [{ cron: "0 9 30 2 *" }, /never/],
  ])("refuses %j", (when, reason) => {
    expect(() => read(when)).toThrow(reason);
  });
});
