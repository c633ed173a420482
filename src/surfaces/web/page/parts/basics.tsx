import type { ComponentChildren, JSX } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Place } from "../../api/views.ts";
import { pathTo } from "./router.ts";
import { apiPath, type Loaded } from "./server.ts";

type Children = { children?: ComponentChildren };

const A_SCREENFUL = 60;
const GROWTH = 4;

export function Heading({ title, children }: { title: string } & Children): JSX.Element {
  useEffect(() => {
    document.title = `${title} · Roundtable`;
  }, [title]);
  return (
    <div class="heading-row">
      <h1>{title}</h1>
      <div class="row">{children}</div>
    </div>
  );
}

export function Failure({ error }: { error?: string }): JSX.Element | null {
  return error ? (
    <p class="failure" role="alert">
      {error}
    </p>
  ) : null;
}

export function Empty({ children }: Children): JSX.Element {
  return <p class="empty">{children}</p>;
}

export function Show<View>({
  loaded: { view, error },
  children,
}: {
  loaded: Loaded<View>;
  children: (view: View) => ComponentChildren;
}): JSX.Element {
  return (
    <>
      <Failure error={error} />
      {view === undefined ? !error && <p class="loading">Loading…</p> : children(view)}
    </>
  );
}

interface ListProps<Item> {
  items: Item[];
  empty: ComponentChildren;
  keyOf?(item: Item): string;
  look?: "list" | "grid" | "stack";
  children(item: Item): ComponentChildren;
}

/** A long list starts with a screenful, so that it is quick to draw. */
export function List<Item>({ items, empty, keyOf, look = "list", children }: ListProps<Item>): JSX.Element {
  const [shown, setShown] = useState(A_SCREENFUL);
  const list = useRef<HTMLUListElement>(null);
  useLayoutEffect(() => {
    // The keyboard goes on at the first of the new items.
    if (shown > A_SCREENFUL)
      list.current?.children[shown / GROWTH]?.querySelector<HTMLElement>("a, button, summary")?.focus();
  }, [shown]);
  if (items.length === 0) return <Empty>{empty}</Empty>;
  return (
    <>
      <ul class={look} ref={list}>
        {items.slice(0, shown).map((item) => (
          <li key={keyOf?.(item)}>{children(item)}</li>
        ))}
      </ul>
      {items.length > shown && (
        <button type="button" class="more" onClick={() => setShown(shown * GROWTH)}>
          Show more ({items.length - shown} left)
        </button>
      )}
    </>
  );
}

export function Filter({
  label,
  value,
  onInput,
}: {
  label: string;
  value: string;
  onInput(value: string): void;
}): JSX.Element {
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      value={value}
      onInput={(event) => onInput(event.currentTarget.value)}
    />
  );
}

export function Tabs({
  label,
  tabs,
}: {
  label: string;
  tabs: { title: string; href: string; isCurrent: boolean }[];
}): JSX.Element {
  return (
    <nav class="tabs" aria-label={label}>
      {tabs.map(({ title, href, isCurrent }) => (
        <a key={href} href={href} aria-current={isCurrent && "page"}>
          {title}
        </a>
      ))}
    </nav>
  );
}

export function Face({ name }: { name: string }): JSX.Element {
  return <img class="face" alt="" loading="lazy" src={apiPath("face", { name })} />;
}

export function Initial({ of }: { of: string }): JSX.Element {
  return (
    <span class="face" aria-hidden="true">
      {[...of][0]}
    </span>
  );
}

export function PlaceLink({ place: { id, title, surface } }: { place: Place }): JSX.Element {
  return (
    <a href={pathTo("conversations", id)}>
      {title} in {surface}
    </a>
  );
}

export function Table({ head, rows }: { head: ComponentChildren[]; rows: ComponentChildren[][] }): JSX.Element {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a wide table has to scroll by keyboard
    <div class="table" tabIndex={0}>
      <table>
        <thead>
          <tr>
            {head.map((cell) => (
              <th>{cell}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr>
              {row.map((cell) => (
                <td>{cell}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
