import { definePlugin, defineTool, type Plugin, z } from "roundtable";

/** A list that everyone shares. It is kept in memory, so a restart empties it. */
export function shoppingList(): Plugin {
  const items = new Set<string>();

  const add = defineTool({
    name: "shopping_add",
    description: "Put an item on the shared shopping list.",
    parameters: z.object({ item: z.string().trim().min(1).max(100) }),
    tier: "member",
    run({ item }) {
      items.add(item);
      return `Added ${item}.`;
    },
  });

  const clear = defineTool({
    name: "shopping_clear",
    description: "Empty the shopping list.",
    parameters: z.object({}),
    tier: "admin",
    hold: () => items.size > 0 && "the list is not empty.",
    run() {
      items.clear();
      return "The list is empty.";
    },
  });

  return definePlugin({
    name: "shopping-list",
    tools: [add, clear],
    commands: [
      {
        name: "shopping",
        description: "Show the shopping list",
        tier: "member",
        run: () => [...items].join(", ") || "Nothing to buy.",
      },
    ],
    prompt: () => "When someone has run out of something, offer to put it on the shopping list.",
  });
}
