import type { JSX } from "preact";
import type { Choices, Fields } from "../../api/views.ts";
import { useView } from "../parts/server.ts";

export const LABELS: Fields = {
  name: "Name",
  display_name: "Display name",
  model: "Model",
  thinking: "Thinking level",
  tools: "Tools",
  skills: "Skills",
  members: "Members",
  host: "Host",
  prompt: "Prompt",
};

/** An input for each of the fields that `values` has. */
export function MemberFields({
  values,
  isLocked = false,
  onEdit,
}: {
  values: Fields;
  /** Text fields become read-only, since a disabled one would lose the focus. */
  isLocked?: boolean;
  onEdit(key: string, value: string): void;
}): JSX.Element {
  const { models = [], levels = [], skills = [] } = useView<Choices>("/api/choices", { live: false }).view ?? {};
  const options: Record<string, string[]> = { model: models, thinking: levels };
  const hints: Fields = {
    name: "Lower-case letters, digits, - and _. It cannot change later.",
    tools: "Names or prefix*, with commas. * is all.",
    skills: skills.length > 0 ? `With commas, from: ${skills.join(", ")}` : "The library has none yet.",
    members: "The names of 2 to 6 agents, with commas.",
    host: "The member who answers when nobody else fits. Optional.",
    prompt: `${values.prompt?.length.toLocaleString("en-US")} of 20,000 characters`,
  };
  return (
    <div class="fields">
      {Object.entries(LABELS).map(([key, label]) => {
        const value = values[key];
        if (value === undefined) return null;
        const onInput = (event: Event): void => onEdit(key, (event.currentTarget as HTMLInputElement).value);
        const shared = { id: key, value, onInput, "aria-describedby": hints[key] && `${key}-hint` };
        return (
          <div key={key} class={key === "prompt" ? "wide" : undefined}>
            <label for={key}>{label}</label>
            {options[key] ? (
              <select {...shared} disabled={isLocked}>
                {[...new Set([...options[key], value])].map((each) => (
                  <option key={each} value={each}>
                    {each}
                  </option>
                ))}
              </select>
            ) : key === "prompt" ? (
              <textarea {...shared} rows={14} readOnly={isLocked} />
            ) : (
              <input {...shared} autocomplete="off" readOnly={isLocked} />
            )}
            {hints[key] && (
              <p class="small" id={`${key}-hint`}>
                {hints[key]}
              </p>
            )}
          </div>
        );
      })}
    </div>
  );
}
