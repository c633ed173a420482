// From a message with a file until the answer to it is in Discord.
import { globSync, readFileSync } from "node:fs";
import { parse } from "node:path";
import { lazy } from "../../src/lib/async.ts";
import { docx, eml, epub, fixture, msg, odp, odt, pdf, pptx, rtf, sheet, zip } from "./documents.ts";
import { mp3, photo, screenshot, voiceMessage } from "./media.ts";
import type { Site } from "./site.ts";
import { type Case, demand, type Group } from "./timing.ts";

type Make = (site: Site) => Buffer | string | Promise<Buffer>;

/** What shows in the agent's request that a reader has done its work. The others give a file's text. */
const SIGNS = { image: /"image_url"/, audio: /Book the slipway/ };

function file(ending: string, reader: string, large: string, make: Make, copies = 1): Case {
  const made = new WeakMap<Site, () => Promise<Buffer | string>>();
  return {
    name: copies > 1 ? `${copies} × .${ending}` : `.${ending}`,
    covers: reader,
    large,
    restart: {},
    async prepare(site) {
      made.set(site, made.get(site) ?? lazy(async () => make(site)));
      const files = Array(copies).fill({ name: `file.${ending}`, data: await made.get(site)() });
      await site.startAfresh();
      return async () => {
        const { ms, request } = await site.turn("What is this?", { files });
        demand(JSON.stringify(request.body.messages.slice(1)), SIGNS[reader] ?? /<rt:file /);
        demand(request.text, /^(?!.*was skipped)/s);
        return ms;
      };
    },
  };
}

export const attachments: Group = {
  cases: [
    file("txt", "text", "20 MB", (site) => site.prose(5000, 20e6)),
    file("pdf", "pdf", "500 pages", (site) => pdf(site.texts, site.pick(2, 500))),
    file("docx", "docx", "500 pages", (site) => docx(site.texts, site.pick(2, 500))),
    file("odt", "odf", "500 pages", (site) => odt(site.texts, site.pick(2, 500))),
    file("pptx", "pptx", "300 slides", (site) => pptx(site.texts, site.pick(5, 300))),
    file("odp", "odf", "300 slides", (site) => odp(site.texts, site.pick(5, 300))),
    file("rtf", "rtf", "500 pages", (site) => rtf(site.texts, site.pick(2, 500))),
    file("epub", "epub", "50 chapters", (site) => epub(site.texts, site.pick(1, 50))),
    file("doc", "compound", "The same page", () => fixture("survey.doc")),
    file("ppt", "old-office", "The same two slides", () => fixture("launch.ppt")),
    file("eml", "eml", "With a .docx of 500 pages", (site) => eml(site.texts, site.pick(2, 500))),
    file("msg", "msg", "With a .docx of 500 pages", (site) => msg(site.texts, site.pick(2, 500))),
    file("xlsx", "sheets", "50,000 rows of 7", (site) => sheet(site.texts, site.pick(50, 50_000), "xlsx")),
    file("xls", "sheets", "10,000 rows of 7", (site) => sheet(site.texts, site.pick(50, 10_000), "xls")),
    file("ods", "sheets", "10,000 rows of 7", (site) => sheet(site.texts, site.pick(50, 10_000), "ods")),
    file("zip", "zip", "5,000 files", (site) => zip(site.texts, site.pick(10, 5000))),
    file("jpg", "image", "A 48-megapixel photo", (site) => photo(site.pick(800, 8000), ".jpg[Q=88]")),
    file("jpg", "image", "12-megapixel photos", (site) => photo(site.pick(800, 4000), ".jpg[Q=88]"), 4),
    file("png", "image", "A 5K screenshot", (site) => screenshot(site.texts, site.pick(960, 5120), ".png")),
    file("gif", "image", "A full-HD screenshot", (site) => screenshot(site.texts, site.pick(480, 1920), ".gif")),
    file("webp", "image", "A 12-megapixel photo", (site) => photo(site.pick(800, 4000), ".webp[effort=0]")),
    file("ogg", "audio", "10 minutes, sent again as WAV", (site) => voiceMessage(site.pick(10, 600))),
    file("mp3", "audio", "20 MB", (site) => mp3(site.texts, site.pick(1e5, 20e6))),
  ],
  /** The modules that turn a file into what a model gets. */
  offered: () =>
    globSync(`${import.meta.dirname}/../../src/lib/contents/formats/**/*.ts`)
      .filter((path) => /^export (async )?function (read|binaryText|\w+Format)\(/m.test(readFileSync(path, "utf8")))
      .map((path) => parse(path).name),
};
