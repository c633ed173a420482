import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Fields, Member, MemberView } from "../../api/views.ts";
import { Failure, Heading, List, Show } from "../parts/basics.tsx";
import { Action, showAnswer } from "../parts/buttons.tsx";
import { Diff } from "../parts/diff.tsx";
import { when } from "../parts/format.ts";
import { Roster } from "../parts/roster.tsx";
import { go, pathTo } from "../parts/router.ts";
import { apiPath, post, useAction, useView } from "../parts/server.ts";
import { useDraft } from "../parts/state.ts";
import { LABELS, MemberFields } from "./member-form.tsx";

const BLANK = {
  agent: { name: "", display_name: "", model: "default", thinking: "auto", prompt: "" },
  group: { name: "", members: "", host: "" },
};

export function Agents(): JSX.Element {
  return (
    <>
      <Heading title="Agents">
        <a class="button" href="/new/group">
          New group
        </a>
        <a class="button yes" href="/new/agent">
          New agent
        </a>
      </Heading>
      <Show loaded={useView<Member[]>("/api/members")}>
        {(members) => (
          <Roster section="agents" members={members.toSorted((a, b) => Number(a.archived) - Number(b.archived))} />
        )}
      </Show>
    </>
  );
}

export function NewMember({ kind }: { kind: keyof typeof BLANK }): JSX.Element {
  const [fields = BLANK[kind], setFields] = useDraft<Fields>(`new/${kind}`);
  const { run, isBusy, error } = useAction();
  function submit(event: Event): void {
    event.preventDefault();
    void run(async () => {
      await post("/api/create", { kind, fields });
      setFields(undefined);
      go(pathTo("agents", fields.name ?? ""));
    });
  }
  return (
    <form onSubmit={submit}>
      <Heading title={`New ${kind}`} />
      <MemberFields values={fields} onEdit={(key, value) => setFields({ ...fields, [key]: value })} />
      <Failure error={error} />
      <button type="submit" class="yes" aria-disabled={isBusy}>
        Create
      </button>
    </form>
  );
}

export function MemberPage({ name }: { name: string }): JSX.Element {
  const loaded = useView<MemberView>(apiPath("member", { name }));
  const { archived, fields } = loaded.view ?? {};
  const toggle = async (): Promise<void> => showAnswer(await post("/api/archive", { name, archived: !archived }));
  return (
    <>
      <Heading title={fields?.display_name ?? `#${name}`}>
        {archived && <span class="badge">archived</span>}
        {fields && <Action label={archived ? "Unarchive" : "Archive"} act={toggle} />}
        {fields && !archived && (
          <a class="button" href={pathTo("chat", name)}>
            Chat
          </a>
        )}
      </Heading>
      <Show loaded={loaded}>{(view) => <Editor name={name} view={view} />}</Show>
    </>
  );
}

/** Only edited fields are kept and saved, so the others follow what is changed in chat. */
function Editor({ name, view: { fields, earlier, isGroup } }: { name: string; view: MemberView }): JSX.Element {
  const [draft, setDraft] = useDraft<{ changes: Fields; seen: Fields }>(`edit/${name}`);
  const { changes = {}, seen = {} } = draft ?? {};
  const { run, isBusy, error } = useAction();
  const unsaved = Object.keys(changes).filter((key) => changes[key] !== fields[key]);
  const overtaken = unsaved.filter((key) => seen[key] !== fields[key]);

  function edit(key: string, value: string): void {
    const began = unsaved.includes(key) ? seen[key] : fields[key];
    const edits = Object.entries({ ...changes, [key]: value }).filter(([each, text]) => text !== fields[each]);
    setDraft({ changes: Object.fromEntries(edits), seen: { ...seen, [key]: began ?? "" } });
  }
  async function save(): Promise<void> {
    const edited = Object.fromEntries(unsaved.map((key) => [key, changes[key]]));
    // The button has said that it replaces what is shown as changed meanwhile.
    await post("/api/update", { name, changes: edited, seen: fields });
    setDraft(undefined);
    showAnswer({ text: "Saved. It applies from the next turn." });
  }
  function submit(event: Event): void {
    event.preventDefault();
    if (unsaved.length > 0 && overtaken.length === 0) void run(save);
  }

  return (
    <>
      <form onSubmit={submit}>
        <MemberFields values={{ ...fields, ...changes }} isLocked={isBusy} onEdit={edit} />
        {overtaken.map((key) => (
          <div key={key} class="panel card" role="alert">
            <p>
              <strong>{LABELS[key]} was changed elsewhere while you were editing.</strong> Your text is still above.
              This is the other change:
            </p>
            <Diff before={seen[key] ?? ""} after={fields[key] ?? ""} />
          </div>
        ))}
        <Failure error={error} />
        <div class="row apart">
          <button type="submit" class="yes" aria-disabled={isBusy || unsaved.length === 0 || overtaken.length > 0}>
            Save
          </button>
          {overtaken.length > 0 && (
            <button type="button" class="no" onClick={() => run(save)}>
              Replace it with mine
            </button>
          )}
          {unsaved.length > 0 && (
            <button type="button" onClick={() => setDraft(undefined)}>
              Discard my edits
            </button>
          )}
        </div>
      </form>
      {!isGroup && <h2>Earlier prompts</h2>}
      {!isGroup && (
        <List
          items={earlier}
          keyOf={({ replacedAt }) => String(replacedAt)}
          empty="None yet. Change the prompt, here or in chat, and the old one is kept."
        >
          {(version) => (
            <Version
              {...version}
              current={fields.prompt ?? ""}
              restore={() => post("/api/update", { name, changes: { prompt: version.prompt }, seen: fields })}
            />
          )}
        </List>
      )}
    </>
  );
}

function Version({
  prompt,
  replacedAt,
  current,
  restore,
}: MemberView["earlier"][number] & { current: string; restore(): Promise<unknown> }): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>Replaced {when(replacedAt)}</summary>
      <p class="small">From this version to the present one:</p>
      {isOpen && <Diff before={prompt} after={current} />}
      <Action label="Go back to this version" act={restore} />
    </details>
  );
}
