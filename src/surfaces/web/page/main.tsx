import { type JSX, render } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { unlessThrown } from "../../../lib/problem.ts";
import type { Session } from "../api/views.ts";
import { AnswerPanel } from "./parts/answer-panel.tsx";
import { Empty, Heading } from "./parts/basics.tsx";
import { Action, lastAnswer } from "./parts/buttons.tsx";
import { address, followLinks } from "./parts/router.ts";
import { followChanges, isConnected, post, useView } from "./parts/server.ts";
import { useShared } from "./parts/state.ts";
import { Agents, MemberPage, NewMember } from "./views/agents.tsx";
import { Chat, ChatList } from "./views/chat.tsx";
import { Conversation, Conversations } from "./views/conversations.tsx";
import { Health } from "./views/health.tsx";
import { Library } from "./views/library.tsx";
import { Team } from "./views/team.tsx";
import { Turn } from "./views/turn.tsx";
import { Usage } from "./views/usage.tsx";

/** Each section's title, and the first parts of its addresses. */
const SECTIONS = {
  Team: [""],
  Conversations: ["conversations", "turns"],
  Chat: ["chat"],
  Agents: ["agents", "new"],
  Usage: ["usage"],
  Library: ["library"],
  Health: ["health"],
};

function viewAt({ pathname, searchParams: query }: URL, session?: Session): JSX.Element {
  const decoded = (part: string): string => unlessThrown(() => decodeURIComponent(part)) ?? part;
  const [section = "", name, ...rest] = pathname.split("/").filter(Boolean).map(decoded);
  const before = query.get("before");
  if (section === "") return <Team />;
  if (section === "conversations")
    return name ? <Conversation id={name} before={before} /> : <Conversations query={query.get("q") ?? ""} />;
  if (section === "turns" && name) return <Turn id={name} />;
  if (section === "chat")
    return name ? <Chat name={name} before={before} commands={session?.commands ?? []} /> : <ChatList />;
  if (section === "agents") return name ? <MemberPage name={name} /> : <Agents />;
  if (section === "new" && (name === "agent" || name === "group")) return <NewMember kind={name} />;
  if (section === "usage") return <Usage days={query.get("days") ?? "30"} by={query.get("by") ?? "cost"} />;
  if (section === "library") return <Library tab={name} path={rest} />;
  if (section === "health") return <Health />;
  return (
    <>
      <Heading title="Not found" />
      <Empty>
        There is no page at this address. <a href="/">See the team</a>.
      </Empty>
    </>
  );
}

async function signOut(): Promise<void> {
  await post("/api/sign-out");
  localStorage.clear();
  location.assign("/");
}

/** Escape closes the answer, or else leads to the sections, which may be a whole conversation's links away. */
function leaveOnEscape({ key, isComposing, target }: KeyboardEvent): void {
  const clearsSearch = target instanceof HTMLInputElement && target.type === "search" && target.value !== "";
  if (key !== "Escape" || isComposing || clearsSearch) return;
  if (lastAnswer.value) lastAnswer.set(undefined);
  else document.querySelector<HTMLElement>("header [aria-current=page]")?.focus();
}

function Console(): JSX.Element {
  const url = useShared(address);
  const connected = useShared(isConnected);
  const session = useView<Session>("/api/session", { live: false }).view;
  const main = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    lastAnswer.set(undefined);
    main.current?.focus();
  }, [url.pathname]);
  return (
    <>
      <header>
        <span class="brand">Roundtable</span>
        <nav aria-label="Sections">
          {Object.entries(SECTIONS).map(([title, parts]) => (
            <a
              key={title}
              href={`/${parts[0]}`}
              aria-current={parts.includes(url.pathname.split("/")[1] ?? "") && "page"}
            >
              {title}
            </a>
          ))}
        </nav>
        <Action label="Sign out" act={signOut} />
      </header>
      <main key={url.pathname} ref={main} tabIndex={-1}>
        {session?.scripted && (
          <p class="notice">This is the demo. The model is scripted: its words were written beforehand.</p>
        )}
        {!connected && (
          <p class="failure" role="alert">
            The connection is lost, and is being tried again. If you were signed out, open a new link.
          </p>
        )}
        {viewAt(url, session)}
        <AnswerPanel />
      </main>
    </>
  );
}

addEventListener("keydown", leaveOnEscape);
followLinks();
followChanges();
render(<Console />, document.body);
