import type { JSX } from "preact";
import type { TurnView } from "../../api/views.ts";
import { Heading, List, PlaceLink, Show } from "../parts/basics.tsx";
import { Buttons } from "../parts/buttons.tsx";
import { Diff } from "../parts/diff.tsx";
import { Markdown } from "../parts/markdown.tsx";
import { MessageRow } from "../parts/messages.tsx";
import { apiPath, useView } from "../parts/server.ts";

const MOST_OPEN = 3;

export function Turn({ id }: { id: string }): JSX.Element {
  const loaded = useView<TurnView>(apiPath("turn", { id }));
  const { place, canUndo, canRetry } = loaded.view ?? {};
  const buttons = [
    ...(canUndo ? [{ id: `undo:${id}`, label: "Undo" }] : []),
    ...(canRetry ? [{ id: "run:roundtable retry", label: "Retry" }] : []),
  ];
  return (
    <>
      <Heading title={`Turn ${id}`}>
        {place && <PlaceLink place={place} />}
        <Buttons buttons={buttons} conversation={place?.id} />
      </Heading>
      <Show loaded={loaded}>
        {({ place, messages, explanation, read, calls, changes }) => (
          <>
            {messages.map((message) => (
              <MessageRow
                key={message.key}
                conversation={place.id}
                message={{ ...message, buttons: message.buttons?.filter((each) => each.id !== `undo:${id}`) }}
              />
            ))}
            <h2>How it went</h2>
            <div class="panel">
              <Markdown text={explanation} />
            </div>
            <h2>Tool calls</h2>
            <List items={calls} empty="The agent called no tool in this turn.">
              {({ name, args, result, failed }) => (
                <details open={calls.length <= MOST_OPEN}>
                  <summary>
                    <code>{name}</code> {failed && <span class="badge failed">failed</span>}
                  </summary>
                  {args && <pre>{args}</pre>}
                  <p class="small">Result</p>
                  <pre>{result ?? "None yet."}</pre>
                </details>
              )}
            </List>
            <h2>File changes</h2>
            <List items={changes} empty="None is on record. A turn's changes show once it has ended, for eight days.">
              {({ path, verb, before, after }) => (
                <details open={changes.length <= MOST_OPEN}>
                  <summary>
                    <code>{path}</code> <span class="badge">{verb}</span>
                  </summary>
                  {before === undefined || after === undefined ? (
                    <p class="small">No diff: it is not text, is too large, or one of its versions is not kept.</p>
                  ) : (
                    <Diff before={before} after={after} />
                  )}
                </details>
              )}
            </List>
            {read.length > 0 && (
              <details class="panel apart">
                <summary>What the agent was given</summary>
                <pre>{read.join("\n\n")}</pre>
              </details>
            )}
          </>
        )}
      </Show>
    </>
  );
}
