import {
  type APIActionRowComponent,
  type APIButtonComponentWithCustomId,
  ButtonStyle,
  ComponentType,
  MessageFlags,
  type RESTPostAPIChannelMessageJSONBody,
} from "discord.js";
import type { Button, Page } from "../../core/outbox/outbox.ts";
import { plain } from "../../lib/text/fence.ts";
import { cut } from "../../lib/text/words.ts";

type Row = APIActionRowComponent<APIButtonComponentWithCustomId>;

const STYLES = { yes: ButtonStyle.Success, no: ButtonStyle.Danger, plain: ButtonStyle.Secondary } as const;
const PER_ROW = 5;
const LONGEST_MESSAGE = 2000;
const LONGEST_LABEL = 110;

export function rowsOf(buttons: Button[] = []): Row[] {
  const components = buttons.slice(0, PER_ROW * PER_ROW).map(
    ({ id, label, tone }): APIButtonComponentWithCustomId => ({
      type: ComponentType.Button,
      custom_id: id,
      label,
      style: STYLES[tone ?? "plain"],
    }),
  );
  return Array.from({ length: Math.ceil(components.length / PER_ROW) }, (_, row) => ({
    type: ComponentType.ActionRow,
    components: components.slice(row * PER_ROW, (row + 1) * PER_ROW),
  }));
}

/** For an agent that has to speak as the bot. The name gives way where the page leaves little room. */
export function signed(page: Page, name: string): Page {
  const room = LONGEST_MESSAGE - contentOf(page).length - "****\n".length;
  return room < 2 ? page : { ...page, text: `**${cut(plain(name), room)}**\n${page.text}` };
}

/** For a task's message that stands among others. The title gives way where the page leaves little room. */
export function labelled(page: Page, task: string | undefined): Page {
  if (task === undefined) return page;
  const room = Math.min(LONGEST_MESSAGE - contentOf(page).length - "-# \n".length, LONGEST_LABEL);
  return room < 2 ? page : { ...page, text: `-# ${cut(`Task: ${plain(task)}`, room)}\n${page.text}` };
}

/** For comparing: Discord trims and tidies white space. */
export function bare(text: string): string {
  return text.replace(/[\s\p{C}]/gu, "");
}

/** The ping has a line of its own, so that a heading or a code fence after it still starts its line. */
export function contentOf({ text, ping }: Page): string {
  return ping ? `<@${ping}>\n${text}` : text;
}

/** Only a new message can be made silent. */
export function bodyOf(page: Page, isNew = false): RESTPostAPIChannelMessageJSONBody {
  return {
    content: contentOf(page),
    components: rowsOf(page.buttons),
    allowed_mentions: page.ping?.startsWith("&")
      ? { parse: [], roles: [page.ping.slice(1)] }
      : { parse: [], users: page.ping ? [page.ping] : [] },
    // For a preview Discord fetches the link, and a link that a model wrote could carry private text out.
    flags: MessageFlags.SuppressEmbeds | (isNew && page.silent && !page.ping ? MessageFlags.SuppressNotifications : 0),
  };
}
