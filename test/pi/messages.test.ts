import * as fc from "fast-check";
import { expect, test } from "vitest";
import { wellFormed } from "../../src/pi/messages.ts";

const text = (words) => ({ type: "text", text: words });
const id = fc.constantFrom("a", "b", "c");
const words = fc.constantFrom("", " ", "Hello");
const message = fc.oneof(
  words.map((said) => ({ role: "user", content: [text(said)] })),
  fc
    .tuple(words, fc.uniqueArray(id), fc.constantFrom("stop", "toolUse", "error", "aborted"))
    .map(([said, ids, stopReason]) => ({
      role: "assistant",
      stopReason,
      content: [text(said), ...ids.map((callId) => ({ type: "toolCall", id: callId, name: "read" }))],
    })),
  id.map((toolCallId) => ({ role: "toolResult", toolCallId, content: [text("result")] })),
);
const transcripts = fc.array(message, { maxLength: 12 });

test("in a well-formed request, each call is followed by exactly its result, and no message is empty", async () => {
  await fc.assert(
    fc.property(transcripts, (messages) => {
      let open = [];
      for (const { role, content, toolCallId } of wellFormed(messages)) {
        expect(content.some((part) => part.type === "toolCall" || part.text.trim())).toBe(true);
        if (role === "toolResult") {
          expect(open).toContain(toolCallId);
          open = open.filter((each) => each !== toolCallId);
        } else {
          expect(open).toEqual([]);
          open = content.flatMap((part) => part.id ?? []);
        }
      }
      expect(open).toEqual([]);
    }),
    { seed: 1 },
  );
});

test("forming a request loses nothing that a person said, and leaves a sound transcript as it is", async () => {
  const said = (messages) =>
    messages.filter(({ role, content }) => role === "user" && content[0].text.trim()).flatMap(({ content }) => content);
  await fc.assert(
    fc.property(transcripts, (messages) => {
      const repaired = wellFormed(messages);
      expect(said(repaired)).toEqual(said(messages));
      expect(wellFormed(repaired)).toEqual(repaired);
    }),
    { seed: 2 },
  );
});

test("two user messages never follow each other", async () => {
  await fc.assert(
    fc.property(transcripts, (messages) => {
      expect(
        wellFormed(messages)
          .map(({ role }) => role)
          .join(),
      ).not.toContain("user,user");
    }),
    { seed: 3 },
  );
});
