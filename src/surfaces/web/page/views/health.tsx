import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Checks, Unanswered } from "../../api/views.ts";
import { Heading, List, PlaceLink, Show } from "../parts/basics.tsx";
import { when } from "../parts/format.ts";
import { Markdown } from "../parts/markdown.tsx";
import { pathTo } from "../parts/router.ts";
import { apiPath, useView } from "../parts/server.ts";

export function Health(): JSX.Element {
  const [round, setRound] = useState(1);
  return (
    <>
      <Heading title="Health" />
      <h2>Messages without an answer</h2>
      <Show loaded={useView<Unanswered>("/api/unanswered")}>
        {(messages) => (
          <List items={messages} empty="Every recent message was answered. There is nothing to do.">
            {({ place, turn, author, text, at, reason }) => (
              <div class="entry">
                <div class="body">
                  <span class="small">
                    <PlaceLink place={place} />
                    {at && ` · ${when(at)}`}
                    {turn && (
                      <>
                        {" "}
                        · <a href={pathTo("turns", turn)}>Turn {turn}</a>
                      </>
                    )}
                  </span>
                  <strong>{author ? `${author}: ${text}` : "The newest message"}</strong>
                  <Markdown text={reason} />
                </div>
              </div>
            )}
          </List>
        )}
      </Show>
      <div class="heading-row">
        <h2>Checks</h2>
        <button type="button" onClick={() => setRound(round + 1)}>
          Check again
        </button>
      </div>
      <Show loaded={useView<Checks>(apiPath("checks", { round: String(round) }), { live: false })}>
        {(checks) => (
          <List
            items={checks.toSorted((a, b) => Number(a.ok) - Number(b.ok))}
            empty="No check ran. Run roundtable doctor."
          >
            {({ name, ok, detail, fix }) => (
              <div class="entry">
                <span class="body">
                  <strong>{name}</strong>
                  <span class="small">{detail}</span>
                  {fix && <span class="lines">{fix}</span>}
                </span>
                <span class={`badge ${ok ? "busy" : "failed"}`}>{ok ? "ok" : "failed"}</span>
              </div>
            )}
          </List>
        )}
      </Show>
    </>
  );
}
