import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { ConversationView, Member, Session } from "../../api/views.ts";
import { Failure, Heading, Show } from "../parts/basics.tsx";
import { Buttons, showAnswer } from "../parts/buttons.tsx";
import { Transcript } from "../parts/messages.tsx";
import { Roster } from "../parts/roster.tsx";
import { go, pathTo } from "../parts/router.ts";
import { apiPath, post, useAction, useView } from "../parts/server.ts";
import { useDraft } from "../parts/state.ts";

const MOST_SUGGESTED = 6;
const STOP = { id: "run:roundtable stop", label: "Stop", tone: "no" } as const;

export function ChatList(): JSX.Element {
  return (
    <>
      <Heading title="Chat" />
      <Show loaded={useView<Member[]>("/api/members")}>
        {(members) => <Roster section="chat" members={members.filter(({ archived }) => !archived)} />}
      </Show>
    </>
  );
}

export function Chat({
  name,
  before,
  commands,
}: {
  name: string;
  before: string | null;
  commands: Session["commands"];
}): JSX.Element {
  const loaded = useView<ConversationView>(apiPath("chat", { name, before }));
  const isBusy = loaded.view?.exchanges.some(({ turn }) => turn?.state === "running") ?? false;
  return (
    <div class="fill">
      <Heading title={`#${name}`}>
        <Buttons buttons={isBusy ? [STOP] : []} conversation={loaded.view?.id} />
        <a class="button" href={pathTo("agents", name)}>
          Settings
        </a>
      </Heading>
      <Show loaded={loaded}>
        {(view) => (
          <Transcript view={view} isLatest={!before} empty="Write something below, or type / for the commands." />
        )}
      </Show>
      <Composer name={name} conversation={loaded.view?.id} isSteering={isBusy} commands={commands} />
    </div>
  );
}

interface ComposerProps {
  name: string;
  conversation?: string;
  isSteering: boolean;
  commands: Session["commands"];
}

function Composer({ name, conversation, isSteering, commands }: ComposerProps): JSX.Element {
  const [text = "", setText] = useDraft<string>(`chat/${name}`);
  const [files, setFiles] = useState<File[]>([]);
  const { run, isBusy, error } = useAction();
  const [box, picker] = [useRef<HTMLTextAreaElement>(null), useRef<HTMLInputElement>(null)];
  /** The message whose sending has not been confirmed. Sent again unchanged, it has the same key. */
  const unconfirmed = useRef({ content: "", key: "" });
  useEffect(() => void (matchMedia("(pointer: fine)").matches && box.current?.focus()), []);

  async function send(): Promise<void> {
    const content = JSON.stringify([text, files.map((file) => [file.name, file.size])]);
    if (unconfirmed.current.content !== content)
      unconfirmed.current = { content, key: crypto.getRandomValues(new Uint32Array(4)).join("-") };
    const form = new FormData();
    form.set("key", unconfirmed.current.key);
    form.set("text", text);
    for (const file of files) form.append("files", file);
    showAnswer(await post(apiPath("chat", { name }), form), conversation);
    unconfirmed.current.content = "";
    // What was typed meanwhile stays.
    const typed = box.current?.value ?? text;
    setText((typed.startsWith(text) ? typed.slice(text.length) : typed) || undefined);
    setFiles((all) => all.filter((file) => !files.includes(file)));
    if (location.search) go(location.pathname);
  }
  function submit(event: Event): void {
    event.preventDefault();
    if (text.trim() || files.length > 0) void run(send);
  }
  function attach(event: Event, added?: FileList | null): void {
    if (!added?.length) return;
    event.preventDefault();
    setFiles([...files, ...added]);
  }
  function complete(command: string): void {
    setText(`/${command} `);
    box.current?.focus();
  }
  const suggested = text.startsWith("/") ? commands.filter((each) => each.name.includes(text.slice(1))) : [];
  function onKeyDown(event: KeyboardEvent): void {
    if (event.shiftKey || event.isComposing) return;
    if (event.key === "Enter") submit(event);
    if (event.key === "Tab" && suggested[0]) {
      event.preventDefault();
      complete(suggested[0].name);
    }
  }

  return (
    <form class="composer" onSubmit={submit} onDrop={(event) => attach(event, event.dataTransfer?.files)}>
      <Failure error={error} />
      {suggested.slice(0, MOST_SUGGESTED).map((each) => (
        <button key={each.name} type="button" class="suggestion clipped" onClick={() => complete(each.name)}>
          /{each.name} <span class="small">{each.description}</span>
        </button>
      ))}
      <textarea
        ref={box}
        aria-label="Message"
        placeholder={isSteering ? "Write to steer the running turn" : `Message #${name}`}
        rows={2}
        value={text}
        onInput={(event) => setText(event.currentTarget.value || undefined)}
        onKeyDown={onKeyDown}
        onPaste={(event) => event.clipboardData?.getData("text") || attach(event, event.clipboardData?.files)}
      />
      <div class="row spread">
        <div class="row">
          <button type="button" onClick={() => picker.current?.click()}>
            Attach
          </button>
          {files.map((file) => (
            <button
              type="button"
              aria-label={`Remove ${file.name}`}
              onClick={() => setFiles(files.filter((each) => each !== file))}
            >
              {file.name} ×
            </button>
          ))}
        </div>
        <button type="submit" class="yes" aria-disabled={isBusy}>
          Send
        </button>
      </div>
      <input
        ref={picker}
        type="file"
        multiple
        hidden
        onChange={(event) => {
          attach(event, event.currentTarget.files);
          event.currentTarget.value = "";
        }}
      />
    </form>
  );
}
