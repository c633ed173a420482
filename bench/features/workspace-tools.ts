// The tools that work on files.
import { pdf } from "./documents.ts";
import { photo } from "./media.ts";
import type { Site } from "./site.ts";
import type { ToolCase } from "./tool-case.ts";

function saved(site: Site, ending: string, content: string | Buffer) {
  const path = `${site.newName()}.${ending}`;
  site.stage.project.write(`data/work/${path}`, content);
  return { path };
}

const orders = (site: Site) => saved(site, "csv", site.texts.csv(site.pick(50, 50_000)));

const report = (as: string): ToolCase => ({
  args: (site) => ({ ...saved(site, "md", site.texts.markdown(site.pick(3000, 300_000))), as }),
  gives: /^Sent/,
  large: "100 pages",
  restart: {},
});

async function job(site: Site, command: string) {
  return { id: /job (\w+)/.exec((await site.use("bash", { command, background: true })).result)[1] };
}

export const workspaceTools: Record<string, ToolCase> = {
  write: { args: (site) => ({ path: "draft.md", content: site.prose(500, 1e6) }), gives: /^Wrote/, large: "1 MB" },
  edit: {
    args: (site) => ({ ...saved(site, "md", `${site.prose(500, 5e6)} FIXME`), oldText: "FIXME", newText: "Fixed." }),
    gives: /^Edited/,
    large: "5 MB",
  },
  read: { args: (site) => saved(site, "md", site.prose(500, 5e6)), gives: /.{400}/s, large: "5 MB" },
  "read, a PDF": {
    args: (site) => saved(site, "pdf", pdf(site.texts, site.pick(2, 100))),
    gives: /.{2000}/s,
    large: "100 pages",
    restart: {},
  },
  attachment_read: {
    async args(site) {
      const files = [{ name: "log.txt", data: site.prose(50_000, 5e6) }];
      const { request } = await site.turn("Here is the log.", { files });
      return { id: /"id": "(\d+)/.exec(request.text)[1], offset: site.pick(20_000, 4e6) };
    },
    gives: /.{2000}/s,
    large: "5 MB",
  },
  send_file: { args: (site) => saved(site, "md", site.prose(500, 5e6)), gives: /^Sent/, large: "5 MB", restart: {} },
  "send_file, as docx": report("docx"),
  "send_file, as pdf": report("pdf"),
  "send_file, as pptx": report("pptx"),
  "send_file, with pictures": {
    async args(site) {
      const bytes = await photo(site.pick(400, 4000), ".jpg");
      const figures = Array.from({ length: site.pick(1, 10) }, () => `![A photo](${saved(site, "jpg", bytes).path})`);
      return { ...saved(site, "md", figures.join("\n\n")), as: "pdf" };
    },
    gives: /^Sent/,
    large: "A PDF of 10 photos",
    restart: {},
  },
  "send_file, as xlsx": {
    args: (site) => ({ ...orders(site), as: "xlsx" }),
    gives: /^Sent/,
    large: "50,000 rows of 7",
    restart: {},
  },
  "chart, of a file": {
    args(site) {
      const encoding = { x: { field: "region" }, y: { field: "units", aggregate: "sum" } };
      return { spec: JSON.stringify({ data: { url: orders(site).path }, mark: "bar", encoding }), path: "units.png" };
    },
    gives: /^Posted, and saved/,
    large: "50,000 rows of 7",
    restart: {},
  },
  "bash, grep": {
    args: () => ({ command: "grep -rlw re notes | wc -l" }),
    gives: /^\s*[1-9]\d*\s*$/m,
    large: "5,000 files",
    restart: {},
  },
  "bash, a pipeline": {
    args: (site) => ({ command: `cut -d, -f4 ${orders(site).path} | sort | uniq -c` }),
    gives: /1 region/,
    large: "50,000 rows",
  },
  "bash, Python": {
    args: (site) => ({
      command: `python3 -c "import csv; print('sum', sum(int(row['units']) for row in csv.DictReader(open('${orders(site).path}'))))"`,
    }),
    gives: /sum \d+/,
    large: "50,000 rows",
  },
  job_read: {
    async args(site) {
      const started = await job(site, `cat ${orders(site).path}`);
      await site.turn("Is it done?");
      return started;
    },
    gives: /^The job/,
    large: "3 MB of output",
  },
  job_stop: { args: (site) => job(site, "sleep 60"), gives: /^Stopped/ },
};
