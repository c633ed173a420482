// Markdown becomes elements and never HTML, so whatever a text holds stays text.

import { Marked, type MarkedToken, type Token, type Tokens } from "marked";
import { type ComponentChildren, h, type JSX } from "preact";
import { useMemo } from "preact/hooks";
import { unlessThrown } from "../../../../lib/problem.ts";
import { Table } from "./basics.tsx";

const DEEPEST = 30;

const parser = new Marked({
  breaks: true,
  tokenizer: { html: () => undefined, tag: () => undefined, def: () => undefined },
  extensions: [
    {
      // Discord's small print.
      name: "small",
      level: "block",
      start: (text) => /\n-# /.exec(text)?.index,
      tokenizer(text) {
        const [raw, line = ""] = /^-# (.*)\n?/.exec(text) ?? [];
        return raw ? { type: "small", raw, tokens: this.lexer.inline(line) } : undefined;
      },
    },
  ],
});

export function Markdown({ text }: { text: string }): JSX.Element {
  return useMemo(() => <div class="markdown">{rendered(text)}</div>, [text]);
}

/** Marks that are nested past reason can overflow the stack, and one message must not take the page with it. */
function rendered(text: string): ComponentChildren {
  const tokens = unlessThrown(() => parser.lexer(text));
  const shown = tokens && unlessThrown(() => depthOf(tokens) <= DEEPEST && all(tokens));
  return shown || <p class="lines">{text}</p>;
}

function depthOf(tokens: Tokens.Generic[] = []): number {
  return tokens.reduce((deepest, token) => Math.max(deepest, 1 + depthOf(token.items ?? token.tokens)), 0);
}

function all(tokens: Token[] = []): ComponentChildren {
  return tokens.map((token) =>
    token.type === "small" ? <p class="small">{all(token.tokens)}</p> : one(token as MarkedToken),
  );
}

function one(token: MarkedToken): ComponentChildren {
  switch (token.type) {
    case "paragraph":
      return <p>{all(token.tokens)}</p>;
    case "heading":
      return <p class="heading">{all(token.tokens)}</p>;
    case "strong":
    case "em":
    case "del":
    case "blockquote":
      return h(token.type, null, all(token.tokens));
    case "br":
    case "hr":
      return h(token.type, null);
    case "code":
      return <pre>{token.text}</pre>;
    case "codespan":
      return <code>{token.text}</code>;
    case "list": {
      const items = token.items.map((item) => <li>{all(item.tokens)}</li>);
      return token.ordered ? <ol start={Number(token.start)}>{items}</ol> : <ul>{items}</ul>;
    }
    case "table":
      return (
        <Table
          head={token.header.map((cell) => all(cell.tokens))}
          rows={token.rows.map((row) => row.map((cell) => all(cell.tokens)))}
        />
      );
    case "link":
    case "image": {
      const label = token.type === "link" ? all(token.tokens) : token.text || token.href;
      if (!/^(https?:\/\/|mailto:)/i.test(token.href)) return label;
      return (
        <a href={token.href} title={token.href} target="_blank" rel="noreferrer">
          {label}
        </a>
      );
    }
    case "text":
      return token.tokens ? all(token.tokens) : token.text;
    case "escape":
      return token.text;
    case "space":
      return null;
    default:
      return token.raw;
  }
}
