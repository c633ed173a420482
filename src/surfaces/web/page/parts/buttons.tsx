import type { JSX } from "preact";
import type { Button, ReplyView } from "../../api/views.ts";
import { Failure } from "./basics.tsx";
import { post, useAction } from "./server.ts";
import { Shared } from "./state.ts";

/** The newest answer to a press or a command. It outlives the button, which a press often removes. */
export const lastAnswer = new Shared<(ReplyView & { conversation?: string }) | undefined>(undefined);

export function showAnswer(answer: ReplyView, conversation?: string): void {
  lastAnswer.set(answer.text ? { ...answer, conversation } : undefined);
}

interface ActionProps {
  label: string;
  tone?: Button["tone"];
  act(): Promise<unknown>;
}

export function Action({ label, tone, act }: ActionProps): JSX.Element {
  const { run, isBusy, error } = useAction();
  return (
    <>
      <button type="button" class={tone} aria-disabled={isBusy} onClick={() => run(act)}>
        {label}
      </button>
      <Failure error={error} />
    </>
  );
}

export function Buttons({
  buttons = [],
  conversation,
}: {
  buttons?: Button[];
  conversation?: string;
}): JSX.Element | null {
  const press = async (button: string): Promise<void> =>
    showAnswer(await post("/api/press", { button, conversation }), conversation);
  if (buttons.length === 0) return null;
  return (
    <div class="row">
      {buttons.map(({ id, label, tone }) => (
        <Action key={id} label={label} tone={tone} act={() => press(id)} />
      ))}
    </div>
  );
}
