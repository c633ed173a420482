import { z } from "zod";
import type { ReadMessage } from "../../core/chat/surface.ts";
import type { Core } from "../../core/core.ts";
import { anyUntrusted } from "../../core/inbox/distrust.ts";
import { type TurnTool, turnTool } from "../../core/tool.ts";
import { readPeriod } from "../../lib/local-time.ts";
import { takeWithin } from "../../lib/text/words.ts";

const PAGE = 100;
const USUAL_AMOUNT = 20;
/** For the lines before the messages. */
const KEPT_FREE = 300;
const HOLDS_A_REPORT =
  "These messages include untrusted text, such as a research report or the words of someone without access.";

export function channelReadTool({ surface, store, calendar, clock }: Core<"chat">): TurnTool {
  /** One line. Quoting keeps a message from passing itself off as several. */
  function transcribe({ id, at, author, text }: ReadMessage): string {
    const start = at === undefined ? id : `${id} ${calendar.moment(at).replace(/^\S+ /, "")}`;
    return `${start} ${JSON.stringify(author.name)}: ${JSON.stringify(text)}`;
  }

  return turnTool({
    name: "channel_read",
    description: "Read a channel's latest messages, those between dates, or those around a message id.",
    parameters: z.object({
      channel: z.string().describe("Name or id"),
      limit: z.number().positive().optional(),
      around: z.string().optional(),
      since: z.string().optional(),
      before: z.string().optional(),
    }),
    aliases: { after: "since" },
    tier: "member",
    readOnly: true,
    // The next speaker here may have no right to see that channel.
    private: true,
    async run({ channel, limit, around, since, before }, { person, turn, room }) {
      if (around && (since || before)) throw new Error("Give either around, or since and before.");
      // A message's id says exactly where to read on.
      let upTo = /^\d{12,20}$/.test(before ?? "") ? before : undefined;
      const period = readPeriod({ since, before: upTo ? undefined : before }, calendar, clock());
      const wanted = Math.min(Math.ceil(limit ?? (since ? Infinity : USUAL_AMOUNT)), around ? PAGE : Infinity);
      const newestFirst: ReadMessage[] = [];
      let fitting = newestFirst;
      let isAll = false;
      while (!isAll && newestFirst.length < wanted && fitting.length === newestFirst.length) {
        const size = Math.min(PAGE, wanted - newestFirst.length);
        const page = await surface.read(person, channel, { ...period, limit: size, around, upTo });
        newestFirst.push(...page.toReversed());
        if (!around) fitting = takeWithin(newestFirst, room - KEPT_FREE, (each) => transcribe(each).length + 1);
        upTo = page[0]?.id;
        isAll = page.length < size;
      }
      const messages = newestFirst.slice(0, Math.max(1, fitting.length)).reverse();
      const isCut = messages.length < newestFirst.length || (since && !isAll);
      const untrusted = await anyUntrusted({ store, surface }, messages);
      if (untrusted) turn.distrust();
      const notes = [
        untrusted && HOLDS_A_REPORT,
        isCut && `[Earlier messages are left out. To read them, call again with before: "${messages[0]?.id}".]`,
      ];
      const none = `The channel has no messages${since || before ? " in that time" : ""}.`;
      return [...notes, ...messages.map(transcribe)].filter(Boolean).join("\n") || none;
    },
  });
}
