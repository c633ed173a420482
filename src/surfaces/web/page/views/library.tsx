import type { JSX } from "preact";
import { type FileView, imageType, type LibraryView } from "../../api/views.ts";
import { Empty, Heading, List, Show, Tabs } from "../parts/basics.tsx";
import { Buttons } from "../parts/buttons.tsx";
import { count } from "../parts/format.ts";
import { pathTo } from "../parts/router.ts";
import { apiPath, useView } from "../parts/server.ts";

const FILES = { id: "files", title: "Files" };

export function Library({ tab = FILES.id, path }: { tab?: string; path: string[] }): JSX.Element {
  return (
    <>
      <Heading title="Library" />
      <Show loaded={useView<LibraryView>(apiPath("library", { tab }))}>
        {({ libraryTabs, items, empty }) => (
          <>
            <Tabs
              label="Library"
              tabs={[FILES, ...libraryTabs].map(({ id, title }) => ({
                title,
                href: pathTo("library", id),
                isCurrent: id === tab,
              }))}
            />
            {tab === FILES.id ? (
              <Files path={path} />
            ) : (
              <List items={items} empty={empty}>
                {({ title, text, buttons }) => (
                  <div class="entry wraps">
                    <span class="body">
                      <strong>{title}</strong>
                      <span class="lines">{text}</span>
                    </span>
                    <Buttons buttons={buttons} />
                  </div>
                )}
              </List>
            )}
          </>
        )}
      </Show>
    </>
  );
}

function Files({ path }: { path: string[] }): JSX.Element {
  const query = { path: path.join("/") };
  const url = apiPath("download", query);
  const link = (...parts: string[]): string => pathTo("library", FILES.id, ...parts);
  return (
    <>
      <p class="apart">
        <a href={link()}>workspace</a>
        {path.map((part, index) => (
          <>
            {" "}
            / <a href={link(...path.slice(0, index + 1))}>{part}</a>
          </>
        ))}
      </p>
      <Show loaded={useView<FileView>(apiPath("files", query))}>
        {(view) =>
          "entries" in view ? (
            <List
              items={view.entries}
              empty="This folder is empty. Ask an agent to write a file, or attach one in a chat."
            >
              {({ name, isFolder }) => (
                <a class="entry" href={link(...path, name)}>
                  {isFolder ? <strong>{name}/</strong> : name}
                </a>
              )}
            </List>
          ) : (
            <>
              <p class="row apart">
                <a class="button" href={url} download>
                  Download
                </a>
                <span class="small">{count(view.size, "byte")}</span>
              </p>
              {imageType(query.path) ? (
                <p class="file">
                  <img src={url} alt={query.path} />
                </p>
              ) : view.text ? (
                <pre>{view.text}</pre>
              ) : (
                <Empty>There is no text to show, or too much. Download the file to open it.</Empty>
              )}
            </>
          )
        }
      </Show>
    </>
  );
}
