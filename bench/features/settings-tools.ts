// The tools that change the bot itself, up to their cards.
import { strToU8, zipSync } from "fflate";
import type { ToolCase } from "./tool-case.ts";

const until = "Waiting for a go-ahead";

export const settingsTools: Record<string, ToolCase> = {
  "settings_update, its card": { args: () => ({ key: "budget.projectUsd", value: 7 }), until, gives: /New: 7/ },
  "skill_install, its card": {
    args(site) {
      const name = site.newName();
      const pages = Array.from({ length: site.pick(2, 200) }, (_, n) => [`${n}.md`, strToU8(site.texts.prose(2000))]);
      const skill = strToU8(`---\nname: ${name}\ndescription: For the bench.\n---\nRead the pages.`);
      site.stage.project.write(
        `data/work/${name}.zip`,
        Buffer.from(zipSync({ "SKILL.md": skill, ...Object.fromEntries(pages) })),
      );
      return { url: `${name}.zip` };
    },
    until,
    gives: /installs the skill/,
    large: "200 files",
  },
};
