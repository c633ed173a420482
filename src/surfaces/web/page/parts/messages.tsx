import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { type ConversationView, type Exchange, imageType, type Message } from "../../api/views.ts";
import { Empty, Face, Initial } from "./basics.tsx";
import { Buttons } from "./buttons.tsx";
import { count, dollars, when } from "./format.ts";
import { Markdown } from "./markdown.tsx";
import { pathTo } from "./router.ts";

/** Within this many pixels of the end, the reader is taken along as the conversation grows. */
const NEAR_THE_END = 120;

export function MessageRow({ message, conversation }: { message: Message; conversation: string }): JSX.Element {
  const { author, agent, text, whole, at, buttons, files } = message;
  return (
    <div class="message">
      {!author ? <span /> : agent ? <Face name={agent} /> : <Initial of={author} />}
      <div class="body">
        {author && (
          <p>
            <strong>{author}</strong> {at && <span class="small">{when(at)}</span>}
          </p>
        )}
        <Markdown text={text} />
        {whole && <pre>{whole}</pre>}
        {files.map(({ name, url }) => (
          <a key={url} class="file" href={url} target="_blank" rel="noreferrer">
            {imageType(name) ? <img src={url} alt={name} /> : name}
          </a>
        ))}
        <Buttons buttons={buttons} conversation={conversation} />
      </div>
    </div>
  );
}

export function Transcript({
  view,
  isLatest,
  empty,
}: {
  view: ConversationView;
  isLatest: boolean;
  empty: string;
}): JSX.Element {
  const scroller = useRef<HTMLElement>(null);
  const follows = useRef(true);
  useLayoutEffect(() => {
    const box = scroller.current;
    if (!box) return;
    // So that the keys scroll it, unless the reader is already at a control.
    if (document.activeElement?.contains(box)) box.focus({ focusVisible: false });
    const observer = new ResizeObserver(() => follows.current && box.scrollTo(0, box.scrollHeight));
    for (const each of [box, ...box.children]) observer.observe(each);
    return () => observer.disconnect();
  }, []);
  function noteScroll({ scrollHeight, scrollTop, clientHeight }: HTMLElement): void {
    follows.current = scrollHeight - scrollTop - clientHeight < NEAR_THE_END;
  }
  return (
    <section
      class="transcript"
      aria-label="Messages"
      // biome-ignore lint/a11y/noNoninteractiveTabindex: it has to scroll by keyboard
      tabIndex={0}
      ref={scroller}
      onScroll={(event) => noteScroll(event.currentTarget)}
    >
      <div role="log">
        {view.earlier && (
          <a class="more" href={`?before=${view.earlier}`}>
            Earlier turns
          </a>
        )}
        {view.exchanges.length === 0 && <Empty>{empty}</Empty>}
        {view.exchanges.map(({ turn, messages }) => (
          <div key={turn?.id ?? messages[0]?.key} class="exchange">
            {messages.map((message) => (
              <MessageRow key={message.key} message={message} conversation={view.id} />
            ))}
            {turn && <TurnLink turn={turn} />}
          </div>
        ))}
        {!isLatest && (
          <a class="more" href={location.pathname}>
            Back to the latest
          </a>
        )}
      </div>
    </section>
  );
}

function TurnLink({ turn: { id, state, tools, usd, ms } }: { turn: NonNullable<Exchange["turn"]> }): JSX.Element {
  const figures = [tools && count(tools, "tool call"), usd && dollars(usd), ms && `${(ms / 1000).toFixed(1)} s`];
  return (
    <a class="turn-link" href={pathTo("turns", id)}>
      {state !== "answered" && <span class={`badge ${state}`}>{state}</span>}{" "}
      {[`Turn ${id}`, ...figures].filter(Boolean).join(" · ")}
    </a>
  );
}
