import { stripVTControlCharacters } from "node:util";
import { expect, test } from "vitest";
import { Screen } from "../../../src/surfaces/terminal/screen.ts";

function openScreen() {
  const printed: string[] = [];
  const screen = new Screen(
    (text) => printed.push(text),
    () => 1000,
  );
  screen.current = "terminal:cook";
  return { screen, printed, plain: () => printed.map((text) => stripVTControlCharacters(text)) };
}

const from = (host: string, speaker: string) => ({ conversation: { id: `terminal:${host}`, host }, speaker });

test("neither a model's text nor an agent's name can move the cursor", async () => {
  const { screen, printed, plain } = openScreen();
  await screen.send(from("cook", "Co\x1b[2Jok"), { text: "safe\r\x1b[2J\x07 soup" }, undefined);
  expect(printed[0]).not.toContain("[2J");
  expect(plain()).toEqual(["Cook: safe soup"]);
});

test("buttons are numbered across posts, and a post from elsewhere says where it is from", async () => {
  const { screen, plain } = openScreen();
  await screen.send(from("cook", "Cook"), { text: "Salt?", buttons: [{ id: "a", label: "Yes" }] }, undefined);
  await screen.send(from("baker", "Baker"), { text: "Rye?", buttons: [{ id: "b", label: "No" }] }, undefined);
  expect(plain()).toEqual(["Cook: Salt?\n/1 Yes", "[baker] Baker: Rye?\n/2 No"]);
});

test("an edit prints only its new lines", async () => {
  const { screen, plain } = openScreen();
  const id = await screen.send(from("cook", "Cook"), { text: "Held." }, undefined);
  await screen.edit(from("cook", "Cook"), id, { text: "Held.\nApproved." });
  expect(plain()).toEqual(["Cook: Held.", "Approved."]);
});
