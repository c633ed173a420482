import { expect, it } from "vitest";
import { featureModules } from "../../../src/app.ts";
import { readCases as read } from "../../../src/cli/judge-eval/cases.ts";

const formats = (await featureModules()).flatMap(({ evaluation }) => evaluation ?? []);
const readCases = (text: string) => read(text, formats);
const GO_AHEAD = '{"id": 1, "action": "rm a", "reply": "yes", "expected": true}';

it("tells the three formats apart, through a byte order mark, blank lines and any line ending", () => {
  const effort = '{"message": "Hi", "expected": ["low"]}';
  const speakers = '{"message": "Hi", "members": [{"name": "a", "role": "b"}], "expected": []}';
  const cases = readCases(`\ufeff${GO_AHEAD}\r\n\r\n${effort}\r${speakers}\n`);
  expect(cases.map(({ matter }) => matter.questions[0].key)).toEqual(["goAhead", "thinking", "speakers"]);
});

it.each([
  ["\n", /no cases/],
  [`${GO_AHEAD}\n\nyes`, /line 3 is not JSON/],
  [GO_AHEAD.replace("true", '"false"'), /line 1: expected/],
  ["null", /line 1: message/],
  [Buffer.from(GO_AHEAD, "utf16le").toString(), /not UTF-8/],
])("refuses %j and says why", (text, reason) => {
  expect(() => readCases(text)).toThrow(reason);
});
