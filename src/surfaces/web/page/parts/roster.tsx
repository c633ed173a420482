import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Member } from "../../api/views.ts";
import { Face, Filter, Initial, List } from "./basics.tsx";
import { pathTo } from "./router.ts";

export function named<Item extends { title: string; name?: string }>(items: Item[], typed: string): Item[] {
  const wanted = typed.trim().toLowerCase();
  return items.filter(({ title, name }) => `${title} ${name ?? ""}`.toLowerCase().includes(wanted));
}

/** Agents and groups, each a link to its page in a section. */
export function Roster({ members, section }: { members: Member[]; section: string }): JSX.Element {
  const [filter, setFilter] = useState("");
  return (
    <>
      <Filter label="Find an agent or group" value={filter} onInput={setFilter} />
      <List items={named(members, filter)} keyOf={({ name }) => name} empty="Nobody has that name. Try fewer letters.">
        {({ name, title, members, role, archived }) => (
          <a class="entry" href={pathTo(section, name)}>
            {members ? <Initial of="#" /> : <Face name={name} />}
            <span class="body">
              <strong>{title}</strong>
              <span class="small clipped">{members?.join(", ") ?? role}</span>
            </span>
            {archived && <span class="badge">archived</span>}
          </a>
        )}
      </List>
    </>
  );
}
