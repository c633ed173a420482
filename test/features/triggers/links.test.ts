import { expect, test } from "vitest";
import { linksOfEvent } from "../../../src/features/triggers/events.ts";

const PAGE = "https://ci.example/run?id=7&tab=log";

test.each([
  `See ${PAGE}.`,
  String.raw`{"url":"https:\/\/ci.example\/run?id=7\u0026tab=log"}`,
  JSON.stringify({ text: `Failed:\n${PAGE}\nTry "${PAGE}"` }),
  new URLSearchParams({ state: "failed", url: PAGE }).toString(),
  `<${PAGE}|the run>`,
  `<a href="${PAGE.replace("&", "&amp;")}">`,
])("the link in %s is found", (event) => expect(linksOfEvent(event)).toContain(PAGE));
