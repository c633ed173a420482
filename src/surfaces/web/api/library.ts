import { buttonsFor } from "../../../core/commands.ts";
import type { Core } from "../../../core/core.ts";
import type { LibraryTab } from "../../../core/surface-hooks.ts";
import type { Viewer } from "./viewer.ts";
import type { LibraryView } from "./views.ts";

/** Every tab's title, and the items of one. */
export async function libraryView(viewer: Viewer, id?: string): Promise<LibraryView> {
  const libraryTabs = [...viewer.app.hooks.libraryTabs, skillTab(viewer.app.core)];
  const tab = libraryTabs.find((each) => each.id === id);
  const conversations = await viewer.conversations();
  return {
    libraryTabs: libraryTabs.map(({ id, title }) => ({ id, title })),
    empty: tab?.empty ?? "The library has nothing by that name. Pick a part of it above.",
    items: ((await tab?.items(viewer.owner)) ?? [])
      .filter(({ conversation }) => !conversation || conversations.has(conversation))
      .map(({ title, text, actions = [] }) => ({ title, text, buttons: buttonsFor(actions) })),
  };
}

function skillTab(core: Core): LibraryTab {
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
