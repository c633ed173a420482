// These read in the test's own process, since starting a helper for each would take far longer.
import { readFileSync } from "node:fs";
import { utils, write } from "@e965/xlsx";
import { decode } from "fast-png";
import { strFromU8, unzipSync } from "fflate";
import { describe, expect, test } from "vitest";
import type { View } from "../../../src/lib/contents/formats/format.ts";
import { readHere } from "../../../src/lib/contents/read.ts";
import { book, compoundOf, outlookMessage, pdfOf, SCAN, zipOf } from "../../support/documents.ts";
import { png } from "../../support/samples.ts";

const fixture = (name: string) => readFileSync(new URL(`../../fixtures/office/${name}`, import.meta.url));
const read = (data: Uint8Array | string, name = "file", view: View = {}) =>
  readHere({ path: "", name, bytes: Buffer.from(data), ...view });
const textOf = async (data: Uint8Array | string, name?: string) => (await read(data, name)).text;

type Change = string | Uint8Array | ((xml: string) => string);
function changed(original: Uint8Array, changes: Record<string, Change>): Buffer {
  const parts: Record<string, string | Uint8Array> = unzipSync(original);
  for (const [path, change] of Object.entries(changes)) {
    parts[path] = typeof change === "function" ? change(strFromU8(parts[path])) : change;
  }
  return zipOf(parts);
}

const OFFICE = "http://schemas.openxmlformats.org";
const NAMESPACES = Object.entries({
  w: "wordprocessingml/2006/main",
  r: "officeDocument/2006/relationships",
  m: "officeDocument/2006/math",
  a: "drawingml/2006/main",
  c: "drawingml/2006/chart",
  xdr: "drawingml/2006/spreadsheetDrawing",
  mc: "markup-compatibility/2006",
})
  .map(([prefix, path]) => `xmlns:${prefix}="${OFFICE}/${path}"`)
  .join(" ");
const part = (root: string, inner: string) => `<${root} ${NAMESPACES}>${inner}</${root}>`;
const relations = (targets: Record<string, string>) => {
  const each = Object.entries(targets).map(
    ([id, to]) => `<Relationship Id="${id}" Type="${OFFICE}/officeDocument/2006/relationships/${id}" Target="${to}"/>`,
  );
  return `<Relationships>${each.join("")}</Relationships>`;
};
const points = (...values: string[]) =>
  values.map((value, index) => value && `<c:pt idx="${index}"><c:v>${value}</c:v></c:pt>`).join("");
const CHART = part(
  "c:chartSpace",
  `<c:chart><c:plotArea><c:barChart><c:ser><c:tx><c:v>Ice</c:v></c:tx><c:cat><c:strLit>${points("Mon", "Tue", "Wed")}</c:strLit></c:cat>
  <c:val><c:numLit>${points("4", "", "9")}</c:numLit></c:val></c:ser></c:barChart></c:plotArea></c:chart>`,
);

describe("a Word file", () => {
  const run = (text: string, look = "") => `<w:r><w:rPr>${look}</w:rPr><w:t>${text}</w:t></w:r>`;
  const field = (kind: string, inner = "") => `<w:r><w:fldChar w:fldCharType="${kind}">${inner}</w:fldChar></w:r>`;
  const code = (text: string) => `<w:r><w:instrText>${text}</w:instrText></w:r>`;
  const word = (body: string, parts = {}) =>
    zipOf({ "word/document.xml": part("w:document", `<w:body>${body}</w:body>`), ...parts });
  const raised = '<w:vertAlign w:val="superscript"/>';
  const box = `<w:pict><w:txbxContent><w:p>${run("boxed")}</w:p></w:txbxContent></w:pict>`;

  test.each([
    ["a power that is cut into runs", run("10") + run("-", raised) + run("12", raised), "10⁻¹²"],
    ["a struck price", run("7", "<w:strike/>") + run("5", "<w:dstrike/>") + run("60"), "~~75~~60"],
    ["a strike that was taken back", run("75", "<w:rPrChange><w:rPr><w:strike/></w:rPr></w:rPrChange>"), "75"],
    [
      "a fraction",
      "<m:oMath><m:f><m:num><m:r><m:t>1</m:t></m:r></m:num><m:den><m:r><m:t>8</m:t></m:r></m:den></m:f></m:oMath>",
      "$\\frac{1}{8}$",
    ],
    [
      "ruby",
      `<w:r><w:ruby><w:rt>${run("みなと")}</w:rt><w:rubyBase>${run("港")}</w:rubyBase></w:ruby></w:r>`,
      "港(みなと)",
    ],
    [
      "a link in a field",
      field("begin") + code('HYPERLINK "https://a.example/"') + field("separate") + run("tides") + field("end"),
      "[tides](https://a.example/)",
    ],
    [
      "a ticked box",
      field("begin", "<w:ffData><w:checkBox><w:checked/></w:checkBox></w:ffData>") +
        code("FORMCHECKBOX") +
        field("end"),
      "☒",
    ],
    ["a sign from the Symbol font", `${run("5 ")}<w:r><w:sym w:font="Symbol" w:char="F06D"/></w:r>${run("g")}`, "5 μg"],
    ["hidden text", run("draft", "<w:vanish/>"), "[Hidden text: draft]"],
    [
      "a tracked change",
      `<w:del><w:r><w:delText>ten</w:delText></w:r></w:del><w:ins>${run("twelve")}</w:ins>`,
      "twelve",
    ],
    [
      "a text box with a fallback",
      `<w:r><mc:AlternateContent><mc:Choice Requires="w">${box}</mc:Choice><mc:Fallback>${box}</mc:Fallback></mc:AlternateContent></w:r>`,
      "boxed",
    ],
    ["signs that Markdown knows", run("a_b *c* &lt;d&gt; \\e"), "a_b *c* <d> \\e"],
  ])("keeps the meaning of %s", async (_, inner, text) => {
    expect(await textOf(word(`<w:p>${inner}</w:p>`))).toBe(text);
  });

  test("marks text that a style hides", async () => {
    const styles = part("w:styles", '<w:style w:styleId="Key"><w:rPr><w:vanish/></w:rPr></w:style>');
    const file = word(`<w:p>${run("42", '<w:rStyle w:val="Key"/>')}</w:p>`, { "word/styles.xml": styles });
    expect(await textOf(file)).toBe("[Hidden text: 42]");
  });

  test("has the clause numbers that come from styles and from overrides", async () => {
    const level = (depth: number, start: number, format: string, text: string) =>
      `<w:lvl w:ilvl="${depth}"><w:start w:val="${start}"/><w:numFmt w:val="${format}"/><w:lvlText w:val="${text}"/></w:lvl>`;
    const list = (id: number, inner = "") => `<w:num w:numId="${id}"><w:abstractNumId w:val="0"/>${inner}</w:num>`;
    const numbered = (id: number, depth = 0) => `<w:numPr><w:ilvl w:val="${depth}"/><w:numId w:val="${id}"/></w:numPr>`;
    const properties = ['<w:pStyle w:val="Kop1"/>', numbered(1, 1), numbered(2, 1), numbered(3, 1), numbered(0)];
    const file = word(properties.map((each) => `<w:p><w:pPr>${each}</w:pPr>${run("x")}</w:p>`).join(""), {
      "word/styles.xml": part(
        "w:styles",
        `<w:style w:styleId="Kop1"><w:name w:val="heading 1"/><w:pPr>${numbered(1)}</w:pPr></w:style>`,
      ),
      "word/numbering.xml": part(
        "w:numbering",
        `<w:abstractNum w:abstractNumId="0">${level(0, 9, "upperRoman", "%1.")}${level(1, 1, "lowerLetter", "(%2)")}</w:abstractNum>
        ${list(1)}${list(2)}${list(3, '<w:lvlOverride w:ilvl="1"><w:startOverride w:val="5"/></w:lvlOverride>')}`,
      ),
    });
    expect((await textOf(file)).split("\n\n")).toEqual(["# IX. x", "  (a) x", "  (b) x", "  (e) x", "x"]);
  });

  test("keeps a value in its column when its row begins late", async () => {
    const cell = (text: string) => `<w:tc><w:p>${run(text)}</w:p></w:tc>`;
    const late = '<w:trPr><w:gridBefore w:val="1"/></w:trPr>';
    const file = word(`<w:tbl><w:tr>${cell("Out")}${cell("In")}</w:tr><w:tr>${late}${cell("5")}</w:tr></w:tbl>`);
    expect(await textOf(file)).toBe("| Out | In |\n| --- | --- |\n|  | 5 |");
  });

  test("gives its chart's values under their labels, and shows its picture by the number in its mark", async () => {
    const chart = `<a:graphicData uri="${OFFICE}/drawingml/2006/chart"><c:chart r:id="chart"/></a:graphicData>`;
    const drawings = [chart, '<a:blip r:embed="image"/>'].map(
      (each) => `<w:p><w:r><w:drawing>${each}</w:drawing></w:r></w:p>`,
    );
    const file = word(drawings.join(""), {
      "word/_rels/document.xml.rels": relations({ chart: "charts/chart1.xml", image: "media/a.png" }),
      "word/charts/chart1.xml": CHART,
      "word/media/a.png": png(30, 20),
    });
    expect(await textOf(file)).toMatch(/\| Mon \| Tue \| Wed \|\n.*\n\| Ice \| 4 \| {2}\| 9 \|\s+\[Picture 1\]$/);
    expect(decode((await read(file, "file", { picture: 1 })).bytes)).toMatchObject({ width: 30, height: 20 });
    await expect(read(file, "file", { picture: 2 })).rejects.toThrow("it has 1 picture, so there is no picture 2");
    await expect(read(file, "file", { page: 1 })).rejects.toThrow("only a PDF's pages");
  });

  test("is read whatever prefix its XML has, and however many pieces its length takes", async () => {
    const numbers = Array.from({ length: 7000 }, (_, index) => `${index}`);
    const xml = part("w:document", `<w:body>${numbers.map((each) => `<w:p>${run(each)}</w:p>`).join("")}</w:body>`);
    expect(await textOf(zipOf({ "word/document.xml": xml.replace(/\bw(?=[:=])/g, "ns0") }))).toBe(numbers.join("\n\n"));
  });
});

test("a hidden slide is marked, and a slide's table keeps its powers and line breaks", async () => {
  const runs = '<a:r><a:t>10</a:t></a:r><a:r><a:rPr baseline="30000"/><a:t>3</a:t></a:r><a:br/><a:r><a:t>5</a:t></a:r>';
  const table = `<p:graphicFrame><a:tbl><a:tr><a:tc><a:txBody><a:p>${runs}</a:p></a:txBody></a:tc></a:tr></a:tbl></p:graphicFrame>`;
  const item = '<a:p><a:pPr><a:buAutoNum type="alphaLcParenR" startAt="3"/></a:pPr><a:r><a:t>Tea</a:t></a:r></a:p>';
  const file = changed(fixture("launch.pptx"), {
    "ppt/slides/slide2.xml": (xml) =>
      xml
        .replace("<p:sld ", '$&show="0" ')
        .replace("</p:spTree>", `${table}<p:sp><p:txBody>${item}${item}</p:txBody></p:sp>$&`),
  });
  expect(await textOf(file)).toMatch(/## Slide 2\n\n\[Hidden slide\].*\| 10³ 5 \|.*c\) Tea\n\nd\) Tea$/s);
});

test("an OpenDocument list counts on after a break, and a shape's words are read", async () => {
  const more = (xml: string) => {
    const list = /<text:list [^>]*text:style-name="[^"]*"/.exec(xml)[0].replace(/xml:id="\w+"/, "");
    const shape =
      "<text:p><draw:g><draw:custom-shape><text:p>In a shape</text:p></draw:custom-shape></draw:g></text:p>";
    const item = "<text:list-item><text:p>Launch</text:p></text:list-item>";
    return xml.replace("</text:list>", `$&${shape}${list} text:continue-numbering="true">${item}</text:list>`);
  };
  expect(await textOf(changed(fixture("survey.odt"), { "content.xml": more }))).toMatch(
    /2\. Paint\s+In a shape\s+3\. Launch/,
  );
});

test("OpenDocument text may be raised by a percentage, and struck by the line's type alone", async () => {
  const style = (name: string, setting: string) =>
    `<style:style style:name="${name}" style:family="text"><style:text-properties style:text-${setting}/></style:style>`;
  const styles = style("Up", 'position="30% 58%"') + style("Out", 'line-through-type="single"');
  const words = '10<text:span text:style-name="Up">6</text:span> <text:span text:style-name="Out">4</text:span>3';
  const more = (xml: string) => xml.replace("</office:automatic-styles>", `${styles}$&`).replace("Soup", words);
  expect(await textOf(changed(fixture("launch.odp"), { "content.xml": more }))).toContain("10⁶ ~~4~~3");
});

describe("a sheet", () => {
  const workbook = (rows: unknown[][], more = {}, bookType = "xlsx") =>
    write(utils.book_new(Object.assign(utils.aoa_to_sheet(rows), more), "S"), {
      type: "buffer",
      bookType,
      cellStyles: true,
    });

  test.each([
    [-12.5, "[$€-407]#,##0;-[$€-407]#,##0", "-€12.5"],
    [3, '0.0" kg"', "3 kg"],
    [7, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', "$7"],
    [2_500_000, '0.0,,"M"', "2500000 [Shown as: 2.5M]"],
    [45_000.75, "h:mm", "2023-03-15 18:00:00"],
    [1.5, "[h]:mm", "36:00:00"],
    [4, "#,##0_);(#,##0)", "4"],
  ])("gives %s in the format %s as %s", async (v, z, text) => {
    expect(await textOf(workbook([[{ t: "n", v, z }]]))).toBe(`## Sheet: S\n${text}\n`);
  });

  test.each(["xlsx", "xlsb"])("in .%s has its notes for a model, and only its values for a program", async (type) => {
    const rows = [
      ["Part", "Cost"],
      [
        { t: "s", v: "Oar", l: { Target: "https://a.example/" } },
        { t: "n", v: 8, z: '"£"0', c: [{ a: "Jo", t: "Too dear, no?" }] },
      ],
    ];
    const file = workbook(rows, { "!rows": [{}, { hidden: true }], "!cols": [{}, { hidden: true }] }, type);
    expect(await read(file)).toMatchObject({
      text: '## Sheet: S\nPart,[Hidden column] Cost\n[Hidden row] [Oar](https://a.example/),"£8 [Comment by Jo: Too dear, no?]"\n',
      data: "## Sheet: S\nPart,Cost\nOar,8\n",
    });
  });

  test("keeps raised and struck text, and names its text boxes, charts and pictures", async () => {
    const at = (inner: string) =>
      `<xdr:oneCellAnchor><xdr:from><xdr:col>2</xdr:col><xdr:row>4</xdr:row></xdr:from>${inner}</xdr:oneCellAnchor>`;
    const shapes = [
      "<xdr:sp><a:p><a:r><a:t>Net of tax</a:t></a:r></a:p></xdr:sp>",
      '<xdr:graphicFrame><c:chart r:id="chart"/></xdr:graphicFrame>',
      '<xdr:pic><a:blip r:embed="image"/></xdr:pic>',
    ];
    const power =
      '<c r="A1" t="inlineStr"><is><r><t>m</t></r><r><rPr><vertAlign val="superscript"/></rPr><t>2</t></r></is></c>';
    const file = changed(workbook([[1]]), {
      "xl/styles.xml": (xml) =>
        xml.replace("</fonts>", "<font><strike/></font>$&").replace("</cellXfs>", '<xf numFmtId="0" fontId="1"/>$&'),
      "xl/worksheets/sheet1.xml": (xml) => xml.replace(/<c r="A1".*?<\/c>/, `${power}<c r="B1" s="1"><v>9</v></c>`),
      "xl/worksheets/_rels/sheet1.xml.rels": relations({ drawing: "../drawings/drawing1.xml" }),
      "xl/drawings/drawing1.xml": part("xdr:wsDr", shapes.map(at).join("")),
      "xl/drawings/_rels/drawing1.xml.rels": relations({ chart: "../charts/chart1.xml", image: "../media/a.png" }),
      "xl/charts/chart1.xml": CHART,
    });
    expect((await textOf(file)).split("\n").slice(1, -1)).toEqual([
      "m²,~~9~~",
      "[Text box at C5: Net of tax]",
      '"[Chart at C5: Ice Mon = 4, Wed = 9]"',
      "[Picture 1: at C5]",
    ]);
  });

  test("in .xls keeps raised and struck text", async () => {
    expect(await textOf(fixture("marks.xls"))).toBe("## Sheet: S\n10⁶,~~480~~390,~~75~~,60\n");
  });

  test("in .ods keeps a time that is stored just short, and a currency that only the shown text has", async () => {
    const cell = (type: string, value: string, shown: string) =>
      `<table:table-cell office:value-type="${type}" office:${value}><text:p>${shown}</text:p></table:table-cell>`;
    const cells = cell("time", 'time-value="PT06H14M59.9999991S"', "06:15") + cell("float", 'value="-3"', "$(3.00)");
    const more = (xml: string) => xml.replace("</table:table>", `<table:table-row>${cells}</table:table-row>$&`);
    expect(await textOf(changed(fixture("dues.ods"), { "content.xml": more }))).toContain("06:15:00,-$3");
  });

  test("in .ods has its hidden rows marked", async () => {
    const file = changed(fixture("dues.ods"), {
      "content.xml": (xml) => xml.replace("<table:table-row ", '$&table:visibility="collapse" '),
    });
    expect(await textOf(file)).toContain("[Hidden row] Boat,Paid");
  });
});

describe("a PDF", () => {
  const at = (x: number, y: number, text: string) => `BT /F1 12 Tf ${x} ${y} Td (${text}) Tj ET `;

  test("keeps its lines, and the column that a value is in", async () => {
    const cells = [
      ["Boat", "Owed", "Paid"],
      ["Tern", "40", ""],
      ["Skua", "", "40"],
    ];
    const table = cells.flatMap((row, y) => row.map((text, x) => at(50 + 150 * x, 600 - 18 * y, text)));
    expect(await textOf(pdfOf({ drawing: at(50, 700, "Quay 4") + at(50, 686, "12 Hull") + table.join("") }))).toBe(
      "[Page 1]\nQuay 4\n12 Hull\n\n| Boat | Owed | Paid |\n| --- | --- | --- |\n| Tern | 40 |  |\n| Skua |  | 40 |",
    );
  });

  test("keeps amounts that are set to the right under their heading", async () => {
    const labels = ["Boat", "Tern", "Skua", "Gull"].map((text, y) => at(50, 600 - 18 * y, text));
    const headings = at(269, 600, "Owed") + at(376, 600, "Paid");
    const amounts = at(293, 582, "5") + at(393, 564, "7") + at(247, 546, "12,000.00");
    expect(await textOf(pdfOf({ drawing: labels.join("") + headings + amounts }))).toContain(
      "| Boat | Owed | Paid |\n| --- | --- | --- |\n| Tern | 5 |  |\n| Skua |  | 7 |\n| Gull | 12,000.00 |  |",
    );
  });

  test("keeps a digit that is set far below its line in its word", async () => {
    const drawing = "BT /F1 10 Tf 50 700 Td (Pure H) Tj /F1 8 Tf -5.2 Ts (2) Tj /F1 10 Tf 0 Ts (O only) Tj ET";
    expect(await textOf(pdfOf({ drawing }))).toMatch(/Pure H₂ ?O only/);
  });

  test("marks large text that a thick line strikes out", async () => {
    const drawing = "BT /F1 32 Tf 50 700 Td (7560) Tj ET 2.4 w 50 709 m 85 709 l S";
    expect(await textOf(pdfOf({ drawing }))).toContain("~~75~~60");
  });

  test("marks text that a line strikes out, and not text that is underlined", async () => {
    const drawing = `${at(50, 700, "7560")}50 704 m 63 704 l S ${at(50, 600, "88")}50 598 m 63 598 l S`;
    expect(await textOf(pdfOf({ drawing }))).toBe("[Page 1]\n~~75~~60\n\n88");
  });

  test("gives its notes where they stand, and its form's values by name", async () => {
    const annotations = [
      "/Subtype /Text /Rect [300 640 320 660] /T (Jo) /Contents (Ask first)",
      "/Subtype /StrikeOut /Rect [50 697 78 711] /QuadPoints [50 711 78 711 50 697 78 697]",
      "/Subtype /Widget /FT /Tx /T (boat) /V (Skua) /Rect [90 595 200 613] /DA (/F1 12 Tf)",
    ];
    expect(await textOf(pdfOf({ drawing: at(50, 700, "Noon") + at(50, 600, "Boat"), annotations }))).toBe(
      "[Page 1]\n~~Noon~~\n\n[Comment by Jo: Ask first]\n\nBoat Skua\n\n[Form field boat: Skua]",
    );
  });

  test("marks its pictures, scans and empty pages, and shows a page", async () => {
    const file = pdfOf({ drawing: at(50, 700, "Above") + SCAN }, { drawing: SCAN }, { drawing: "" });
    expect(await textOf(file)).toMatch(
      /^\[Page 1\]\nAbove\n\n\[Picture 1\]\n\n\[Page 2\]\n\[Picture 2: .*scan.*\]\n\n\[Page 3\]\n\[Empty page\]$/,
    );
    const { bytes } = await read(file, "file", { page: 2 });
    const { height, data } = decode(bytes);
    expect([height, ...data.slice(0, 3), ...data.slice(-9000, -8997)]).toEqual([1568, 255, 255, 255, 255, 0, 0]);
    expect((await read(file, "file", { picture: 2 })).bytes).toEqual(bytes);
  });

  test("is read in a Japanese font that it only names", async () => {
    expect(await textOf(pdfOf({ drawing: "BT /F2 12 Tf 50 700 Td <67714eac> Tj ET" }))).toContain("東京");
  });
});

test("an e-mail is decoded, and its attachments are read or named", async () => {
  const attached = (name: string, data: Uint8Array) =>
    `Content-Type: application/octet-stream; name=${name}\nContent-Transfer-Encoding: base64\n\n${Buffer.from(data).toString("base64")}`;
  const source = [
    "From: Jo <jo@a.example>\nSubject: =?utf-8?Q?Gr=C3=BC=C3=9Fe?=\nContent-Type: multipart/mixed; boundary=b\n",
    "Content-Type: text/html; charset=iso-8859-1\nContent-Transfer-Encoding: quoted-printable\n\n<table><tr><td>F=FCr <s>9</s> 8<table><tr><td>a</td><td>b</td></tr></table></td></tr></table>",
    attached("dues.xlsx", fixture("dues.xlsx")),
    attached("photo.png", png(4, 4)),
    `${attached("tool.bin", Uint8Array.of(1, 0, 2))}\n--b--`,
  ].join("\n--b\n");
  const text = await textOf(source, "mail.eml");
  expect(text).toMatch(/^From: Jo <jo@a.example>\nSubject: Grüße\n\nFür ~~9~~ 8\s+\| a \| b \|/);
  expect(text).toMatch(
    /\[Attachment: dues.xlsx\].*937.126.*\[Picture 1: photo.png\].*tool.bin was not read, because its type/s,
  );
  expect(await textOf(source, "message.txt")).toBe(source);
});

test.each([
  [
    "an Outlook message",
    () => outlookMessage({ subject: "Crane", body: "Größe 3", name: "a.txt", data: Buffer.from("At nine") }),
    /Harbour office\nSubject: Crane\n\nGröße 3\n\n\[Attachment: a.txt\]\n\nAt nine/,
  ],
  ["an RTF file", () => "{\\rtf1\\ansi{\\listtext (c)\\tab}\\ls1 F\\'fcr 10{\\super 3}\\par}", /^\(c\) Für 10³$/],
  [
    "an RTF file with hidden text, a double strike and no end",
    () => "{\\rtf1\\ansi{\\striked1 48}39 {\\b\\v key} and",
    /^~~48~~39 \[Hidden text: key\] and\s+\[The file is cut off here\]$/,
  ],
  [
    "a book with a style sheet",
    () =>
      changed(book('<p>10<span class="a up">6</span> <span class="out">4</span><span class="a">3</span></p>'), {
        "a.css": ".a { vertical-align: top } span.up { vertical-align: super } .out { text-decoration: line-through }",
      }),
    /^10⁶ ~~4~~3$/,
  ],
  ["an old Word file with tracked changes", () => fixture("changes.doc"), /~~111~~222 ~~481~~391 \[Hidden text: key\]/],
  ["a book", () => book("<h1>Tides</h1><p>H<sub>2</sub>O</p>", "<p>End</p>"), /^# Tides\n\nH₂O\n\nEnd$/],
  [
    "an old Word file",
    () => fixture("clauses.doc"),
    /^\[This old format.*# §7 Terms.*\(b\) Dogs.*10⁶ and H₂O costs ~~480~~390/s,
  ],
  [
    "an old PowerPoint file",
    () => fixture("launch.ppt"),
    /^\[This old format.*Launch day.*Speaker notes: Thank.*Soup/s,
  ],
])("%s is read", async (_, make, text) => {
  expect(await textOf(make())).toMatch(text);
});

test.each([
  ["a Pages file", () => zipOf({ "Index/Document.iwa": "" }), /Apple's formats.*Export To/],
  ["a Visio drawing", () => zipOf({ "visio/document.xml": "" }), /export it as PDF/],
  ["a Publisher file", () => compoundOf({ Contents: Buffer.of(1) }), /export it as PDF/],
  [
    "an Office file with a password",
    () => compoundOf({ EncryptedPackage: Buffer.of(1) }),
    /password; save a copy without/,
  ],
  ["an empty document", () => zipOf({ "word/document.xml": part("w:document", "<w:body/>") }), /is empty/],
])("%s is refused with what to do", async (_, make, reason) => {
  await expect(read(make())).rejects.toThrow(reason);
});
