import type { JSX } from "preact";
import type { ConversationList, ConversationView, Hits } from "../../api/views.ts";
import { Filter, Heading, List, Show } from "../parts/basics.tsx";
import { when } from "../parts/format.ts";
import { Transcript } from "../parts/messages.tsx";
import { named } from "../parts/roster.tsx";
import { go, pathTo } from "../parts/router.ts";
import { apiPath, useView } from "../parts/server.ts";

export function Conversations({ query }: { query: string }): JSX.Element {
  const search = (q: string): void => go(`/conversations${q && `?${new URLSearchParams({ q })}`}`, "replaceState");
  return (
    <>
      <Heading title="Conversations" />
      <Filter label="Search what was said" value={query} onInput={search} />
      <Show loaded={useView<ConversationList>("/api/conversations")}>
        {(all) =>
          (!query.trim() || named(all, query).length > 0) && (
            <List
              items={named(all, query)}
              keyOf={({ id }) => id}
              empty={
                <>
                  There are no conversations yet. <a href="/chat">Start one</a>.
                </>
              }
            >
              {({ id, title, surface, at, isBusy }) => (
                <a class="entry" href={pathTo("conversations", id)}>
                  <span class="body">
                    <strong>{title}</strong>
                    <span class="small">{surface}</span>
                  </span>
                  {isBusy ? <span class="badge busy">busy</span> : at && <span class="small">{when(at)}</span>}
                </a>
              )}
            </List>
          )
        }
      </Show>
      {query.trim() && <Matches query={query} />}
    </>
  );
}

function Matches({ query }: { query: string }): JSX.Element {
  return (
    <Show loaded={useView<Hits>(apiPath("search", { q: query }))}>
      {(hits) => (
        <List items={hits} empty="No message has those words. Try other, whole words.">
          {({ place, turn, speaker, at, excerpt }) => (
            <a class="entry" href={pathTo("turns", turn)}>
              <span class="body">
                <span class="small">
                  {speaker} · {place.title} in {place.surface} · {when(at)}
                </span>
                {excerpt}
              </span>
            </a>
          )}
        </List>
      )}
    </Show>
  );
}

export function Conversation({ id, before }: { id: string; before: string | null }): JSX.Element {
  const loaded = useView<ConversationView>(apiPath("conversation", { id, before }));
  const { title = "Conversation", surface, host } = loaded.view ?? {};
  return (
    <div class="fill">
      <Heading title={title}>
        {surface && <span class="badge">{surface}</span>}
        {surface === "console" && host && (
          <a class="button" href={pathTo("chat", host)}>
            Write here
          </a>
        )}
      </Heading>
      <Show loaded={loaded}>
        {(view) => (
          <Transcript
            view={view}
            isLatest={!before}
            empty="Nothing has been said here yet. What is written appears as it comes."
          />
        )}
      </Show>
    </div>
  );
}
