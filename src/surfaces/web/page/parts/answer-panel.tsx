import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Buttons, lastAnswer } from "./buttons.tsx";
import { Markdown } from "./markdown.tsx";
import { useShared } from "./state.ts";

/** Shows the newest answer over the page. It takes the focus for a menu, and gives it back when it closes. */
export function AnswerPanel(): JSX.Element {
  const answer = useShared(lastAnswer);
  const panel = useRef<HTMLDivElement>(null);
  const opener = useRef<Element | null>(null);
  useLayoutEffect(() => {
    const focused = document.activeElement;
    const isLost = focused === document.body;
    if (!answer) {
      if (isLost && opener.current instanceof HTMLElement) opener.current.focus();
      opener.current = null;
      return;
    }
    if (!isLost && !panel.current?.contains(focused)) opener.current = focused;
    if (isLost || answer.buttons?.length) panel.current?.focus();
    addEventListener("focusin", closeIfInTheWay);
    return () => removeEventListener("focusin", closeIfInTheWay);
  }, [answer]);

  function closeIfInTheWay({ target }: FocusEvent): void {
    const box = panel.current;
    if (!box || !(target instanceof Element) || box.contains(target) || !target.matches(":focus-visible")) return;
    const [a, b] = [box.getBoundingClientRect(), target.getBoundingClientRect()];
    if (a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom) lastAnswer.set(undefined);
  }

  return (
    <div role="status">
      {answer && (
        <div class="answer" ref={panel} tabIndex={-1}>
          <button type="button" onClick={() => lastAnswer.set(undefined)}>
            Close
          </button>
          <Markdown text={answer.text} />
          {answer.picture && <img src={answer.picture} alt="A chart of the figures above" />}
          <Buttons buttons={answer.buttons} conversation={answer.conversation} />
        </div>
      )}
    </div>
  );
}
