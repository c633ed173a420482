import { buttonsFor } from "../../../core/commands.ts";
import type { Core } from "../../../core/core.ts";
import type { Shelf } from "../../../core/feature.ts";
import type { Viewer } from "./viewer.ts";
import type { LibraryView } from "./views.ts";

/** Every shelf's title, and the items of one. */
export async function libraryView(viewer: Viewer, id?: string): Promise<LibraryView> {
  const shelves = [...viewer.app.hooks.shelves, skillShelf(viewer.app.core)];
  const shelf = shelves.find((each) => each.id === id);
  const conversations = await viewer.conversations();
  return {
    shelves: shelves.map(({ id, title }) => ({ id, title })),
    empty: shelf?.empty ?? "The library has nothing by that name. Pick a part of it above.",
    items: ((await shelf?.items(viewer.owner)) ?? [])
      .filter(({ conversation }) => !conversation || conversations.has(conversation))
      .map(({ title, text, actions = [] }) => ({ title, text, buttons: buttonsFor(actions) })),
  };
}

function skillShelf(core: Core): Shelf {
  return {
    id: "skills",
    title: "Skills",
    empty: "There are no skills. Ask the coordinator to write one, or put one in the data folder's skills/.",
    async items() {
      const { skills, problems } = core.skills.survey();
      return [
        ...skills.map(({ name, description }) => ({ title: name, text: description })),
        ...problems.map((text) => ({ title: "Not loaded", text })),
      ];
    },
  };
}
