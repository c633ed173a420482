import { crc32 } from "node:zlib";

const SYLLABLES = "ta re mi son ka ver lo un di pra est no ble ri ant co ful se tion ma el ing pe or".split(" ");
const WORDS = 20_000;
const MODULUS = 2 ** 31 - 1;

/** Made-up text from a seed, with words as uneven in frequency as a real language's. */
export class Texts {
  #seed: number;

  constructor(seed: string) {
    this.#seed = 1 + (crc32(seed) % (MODULUS - 1));
  }

  /** From 0 to below `limit`. */
  number(limit: number): number {
    return Math.floor(this.#random() * limit);
  }

  words(count: number): string {
    return Array.from({ length: count }, () => wordOf(Math.floor(WORDS ** this.#random()))).join(" ");
  }

  sentence(): string {
    return `${this.words(6 + this.number(14)).replace(/^./, (letter) => letter.toUpperCase())}.`;
  }

  prose(length: number): string {
    return fill(length, () => this.sentence() + (this.number(5) === 0 ? "\n\n" : " "))
      .slice(0, length)
      .trim();
  }

  markdown(length: number): string {
    const row = () => `| ${this.words(2)} | ${this.number(10_000)} | ${this.words(4)} |`;
    return fill(length, () =>
      [
        `## ${this.words(4)}`,
        `${this.prose(900)} **${this.words(2)}** [${this.words(2)}](https://example.com/${this.number(1e6)})`,
        Array.from({ length: 4 }, () => `- ${this.sentence()}`).join("\n"),
        ["| Item | Count | Note |\n| - | - | - |", row(), row(), row()].join("\n"),
        "",
      ].join("\n\n"),
    );
  }

  /** Orders, under a row of headings. */
  rows(count: number): (string | number)[][] {
    const order = (id: number) => {
      const day = new Date(Date.UTC(2026, 0, 1 + this.number(365))).toISOString().slice(0, 10);
      return [id, day, this.words(2), wordOf(this.number(8)), this.number(50), this.number(1e5) / 100, this.words(5)];
    };
    const headings = ["id", "day", "customer", "region", "units", "price", "note"];
    return [headings, ...Array.from({ length: count }, (_, id) => order(id))];
  }

  csv(count: number): string {
    return `${this.rows(count).join("\n")}\n`;
  }

  /** An article with menus, links and a script around it. */
  html(length: number): string {
    const link = () => `<a href="https://example.com/${this.number(1e6)}" class="link">${this.words(2)}</a>`;
    const menu = `<ul>${Array.from({ length: 60 }, () => `<li class="item">${link()}</li>`).join("")}</ul>`;
    const paragraph = () => `<p>${this.prose(250)} ${link()} <em>${this.words(3)}</em> ${this.prose(250)}</p>`;
    const section = () => `<section><h2>${this.words(4)}</h2>${paragraph()}${paragraph()}${paragraph()}</section>`;
    const head = `<title>${this.words(5)}</title><script>state = ${JSON.stringify(this.rows(40))}</script>`;
    const body = `<nav>${menu}</nav><article>${fill(length, section)}</article><footer>${menu}</footer>`;
    return `<!doctype html><html><head>${head}</head><body>${body}</body></html>`;
  }

  #random(): number {
    this.#seed = (this.#seed * 48_271) % MODULUS;
    return this.#seed / MODULUS;
  }
}

function wordOf(rank: number): string {
  return [...rank.toString(SYLLABLES.length)].map((digit) => SYLLABLES[parseInt(digit, SYLLABLES.length)]).join("");
}

function fill(length: number, next: () => string): string {
  let text = "";
  while (text.length < length) text += next();
  return text;
}
