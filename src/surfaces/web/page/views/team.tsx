import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { TeamView } from "../../api/views.ts";
import { Face, Filter, Heading, List, PlaceLink, Show } from "../parts/basics.tsx";
import { Action, Buttons } from "../parts/buttons.tsx";
import { dollars, when } from "../parts/format.ts";
import { Markdown } from "../parts/markdown.tsx";
import { named } from "../parts/roster.tsx";
import { pathTo } from "../parts/router.ts";
import { post, useView } from "../parts/server.ts";

export function Team(): JSX.Element {
  const [filter, setFilter] = useState("");
  return (
    <>
      <Heading title="Team" />
      <Show loaded={useView<TeamView>("/api/team")}>
        {({ agents, jobs, cards }) => (
          <>
            <h2>Waiting for you</h2>
            <List
              look="stack"
              items={cards}
              keyOf={({ id }) => id}
              empty="Nothing waits. Held calls and questions appear here for you to answer."
            >
              {({ agent, place, text, whole, buttons }) => (
                <div class="panel card">
                  <p class="small">
                    {agent} · <PlaceLink place={place} />
                  </p>
                  <Markdown text={text} />
                  {whole && <pre>{whole}</pre>}
                  <Buttons buttons={buttons} conversation={place.id} />
                </div>
              )}
            </List>
            <h2>Jobs</h2>
            <List items={jobs} keyOf={({ id }) => id} empty="No job is running. Ask an agent to research something.">
              {({ id, title, agent, state, at, place }) => (
                <div class="entry">
                  <span class="body">
                    <strong>{title}</strong>
                    <span class="small">
                      {agent} · {state} since {when(at)} · <PlaceLink place={place} />
                    </span>
                  </span>
                  <Action label="Stop" tone="no" act={() => post("/api/stop-job", { id })} />
                </div>
              )}
            </List>
            <div class="heading-row">
              <h2>Agents</h2>
              <Filter label="Find an agent" value={filter} onInput={setFilter} />
            </div>
            <List
              look="grid"
              items={named(agents, filter)}
              keyOf={({ name }) => name}
              empty="No agent has that name. Try fewer letters."
            >
              {(agent) => <AgentTile agent={agent} />}
            </List>
          </>
        )}
      </Show>
    </>
  );
}

function AgentTile({
  agent: { name, title, model, level, state, queue, usd },
}: {
  agent: TeamView["agents"][number];
}): JSX.Element {
  const [brief] = state.split(" ");
  return (
    <a class="panel tile" href={pathTo("chat", name)}>
      <span class="entry">
        <Face name={name} />
        <span class="body">
          <strong class="clipped">{title}</strong>
          <span class="small clipped">
            {model} · think:{level}
          </span>
        </span>
      </span>
      <span class="row spread">
        <span class={`badge ${brief}`}>{brief}</span>
        <span class="small">
          queue {queue} · {dollars(usd)} today
        </span>
      </span>
    </a>
  );
}
