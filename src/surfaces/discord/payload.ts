import {
  type APIActionRowComponent,
  type APIAllowedMentions,
  type APIButtonComponentWithCustomId,
  ButtonStyle,
  ComponentType,
  MessageFlags,
} from "discord.js";
import type { Button, Page } from "../../core/outbox/outbox.ts";

type Row = APIActionRowComponent<APIButtonComponentWithCustomId>;

const STYLES = { yes: ButtonStyle.Success, no: ButtonStyle.Danger, plain: ButtonStyle.Secondary } as const;
const PER_ROW = 5;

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

/** The ping has a line of its own, so that a heading or a code fence after it still starts its line. */
export function contentOf({ text, ping }: Page): string {
  return ping ? `<@${ping}>\n${text}` : text;
}

export function bodyOf(page: Page): {
  content: string;
  components: Row[];
  allowed_mentions: APIAllowedMentions;
  flags: number;
} {
  return {
    content: contentOf(page),
    components: rowsOf(page.buttons),
    allowed_mentions: { parse: [], users: page.ping ? [page.ping] : [] },
    // For a preview Discord fetches the link, and a link that a model wrote could carry private text out.
    flags: MessageFlags.SuppressEmbeds,
  };
}
