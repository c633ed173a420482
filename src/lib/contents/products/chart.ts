import * as vega from "vega";
import { type Loader, logger, parse, View, Warn } from "vega";
import { expressionInterpreter } from "vega-interpreter";
import { type Config, compile, type TopLevelSpec } from "vega-lite";
import { explain } from "../../problem.ts";
import { count } from "../../text/words.ts";
import { mendData } from "./chart-data.ts";
import { loadData } from "./chart-files.ts";
import { checkSpec, partsOf, type Spec } from "./chart-spec.ts";
import { describe } from "./chart-summary.ts";
import { FONT } from "./fonts.ts";
import { type Product, unpack } from "./product.ts";
import { LONGEST_SIDE, rasterise } from "./svg.ts";

/** A phone shows a picture about 350 points wide, so a wider chart only has smaller letters. */
const SIZE = { width: 400, height: 260 };
/** Chinese, Japanese and Korean letters are as wide as they are high. */
const SQUARE = /[\u2e80-\ud7af\uff01-\uff60]/g;
/** Logged once for each row that a filter of the spec leaves out. */
const FILTERED = "Filtered by step";
const COMPOSITES = ["facet", "repeat", "concat", "hconcat", "vconcat"];

/** Vega-Lite's errors for the commonest slips name neither the place nor the choices. */
const BASICS =
  "a mark is bar, line, area, point, circle, arc, rect, rule, tick, text or boxplot, and a field's type is " +
  "quantitative, temporal, ordinal or nominal";

const refuse = (): Promise<never> => Promise.reject(new Error("a chart loads nothing from a url"));
const NO_LOADING: Loader = { load: refuse, sanitize: refuse, http: refuse, file: refuse };

/** A Vega-Lite spec, as JSON, drawn as a PNG. */
export async function make(input: Buffer): Promise<Product> {
  const { text, files = new Map() } = unpack(input);
  const spec: Spec = JSON.parse(text);
  const warnings = new Set<string>();
  const read = loadData(spec, files, warnings);
  checkSpec(spec);
  narrowLetters();
  for (const note of mendData(spec)) warnings.add(note);
  const { svg, fields } = await draw(spec, warnings);
  const side = Math.max(...["width", "height"].map((name) => Number(new RegExp(` ${name}="([\\d.]+)`).exec(svg)?.[1])));
  if (!(side <= 2 * LONGEST_SIDE))
    throw new Error("it would be too large to read; show fewer categories, or set a smaller size");
  const summary = [`Plotted from ${read.join(" and ") || "the spec"}:`, ...fields].join("\n- ");
  return { kind: "product", bytes: await rasterise(svg), summary, warnings: [...warnings] };
}

/** Without a canvas Vega takes each letter for 0.8 of its height, which leaves wide gaps. */
function narrowLetters(): void {
  type Measure = (item: { fontSize?: number; limit?: number }, text: unknown) => number;
  const { textMetrics } = vega as unknown as { textMetrics: { width: Measure } };
  textMetrics.width = ({ fontSize = 11, limit }, text) => {
    const label = `${text ?? ""}`;
    return Math.min(limit || Infinity, fontSize * (0.68 * label.length + 0.32 * (label.match(SQUARE)?.length ?? 0)));
  };
}

async function draw(spec: Spec, warnings: Set<string>): Promise<{ svg: string; fields: string[] }> {
  const errors: string[] = [];
  const filtered = new Map<string, number>();
  const log = logger(Warn, undefined, (_method, level, said) => {
    const text = said
      .map(explain)
      .join(" ")
      .replace(/^EXPRESSION /, "");
    if (level === "ERROR") errors.push(text);
    else if (text.startsWith(FILTERED)) filtered.set(text, (filtered.get(text) ?? 0) + 1);
    else warnings.add(text);
  });
  let compiled: vega.Spec;
  let view: View;
  try {
    compiled = compile(sized(spec), { config: theme(spec), logger: log }).spec;
    warnOfDroppedRows(
      compiled,
      partsOf(spec).some((part) => "filter" in part),
    );
    // Expressions are interpreted, so a spec never becomes JavaScript.
    const options = { renderer: "none", loader: NO_LOADING, logger: log, expr: expressionInterpreter } as const;
    view = await new View(parse(compiled, undefined, { ast: true }), options).runAsync();
  } catch (cause) {
    throw new Error(`it is not valid Vega-Lite (${[explain(cause), ...warnings].join(" ")}); ${BASICS}`, { cause });
  }
  const svg = await view.toSVG();
  for (const rows of filtered.values()) warnings.add(`A filter left out ${count(rows, "row")}.`);
  if (errors.length > 0) throw new Error(errors.join(" "));
  if (!/role-mark[^>]*><(path|text|line)\b/.test(svg)) {
    throw new Error(
      `it draws nothing; check that the values suit each field's type. ${[...warnings].join(" ")}`.trim(),
    );
  }
  return { svg, fields: describe(spec, compiled, view) };
}

/** Vega-Lite filters out rows that have no valid number or date, those that a transform made among them. */
function warnOfDroppedRows({ data = [] }: vega.Spec, hasOwnFilter: boolean): void {
  for (const [index, step] of data.flatMap(({ transform = [] }) => transform).entries()) {
    // A box plot's filters only part the outliers from the rest.
    if (step.type !== "filter" || step.expr.includes("_box_")) continue;
    const isCheck = /isValid\(datum\[.*isFinite\(\+datum\[/.test(step.expr);
    const warning = isCheck ? "Rows with no valid number or date are not drawn." : `${FILTERED} ${index}`;
    if (isCheck || hasOwnFilter) step.expr = `(${step.expr}) || !warn("${warning}")`;
  }
}

function sized(spec: Spec): TopLevelSpec {
  const encoding = (spec.encoding ?? {}) as Record<string, Spec | undefined>;
  const isComposite =
    COMPOSITES.some((key) => key in spec) || ["facet", "row", "column"].some((key) => key in encoding);
  const own = Object.entries(spec).filter(([, value]) => value !== "container");
  // Bars that lie flat get a line each.
  const isList = encoding.x?.type === "quantitative" && ["nominal", "ordinal"].includes(String(encoding.y?.type));
  const size = isComposite ? {} : { ...SIZE, ...(isList && { height: { step: 28 } }) };
  return { ...size, ...Object.fromEntries(own), background: backgroundOf(spec) } as TopLevelSpec;
}

/** Dark letters on a clear background would vanish in Discord's dark theme. */
function backgroundOf({ background, config }: Spec): unknown {
  const own = background ?? (config as Spec | undefined)?.background;
  return typeof own === "string" && /^(#([\da-f]{3}){1,2}|(?!transparent|none)[a-z]+)$/i.test(own) ? own : "white";
}

function theme({ width }: Spec): Config {
  const size = Math.round(15 * Math.max(1, typeof width === "number" ? width / SIZE.width : 1));
  const letters = { labelFontSize: size, titleFontSize: size, labelLimit: 14 * size, titleLimit: 40 * size };
  return {
    font: FONT,
    padding: size,
    view: { stroke: null, continuousWidth: 240, continuousHeight: 180, step: 28 },
    title: { fontSize: size + 3, subtitleFontSize: size, anchor: "start", offset: size },
    axis: { ...letters, gridColor: "#e4e4e4", titlePadding: 8, labelOverlap: true, labelSeparation: 6 },
    axisDiscrete: { labelOverlap: false },
    axisXDiscrete: { labelAngle: -40 },
    axisQuantitative: { tickCount: 5 },
    axisTemporal: { tickCount: 5 },
    legend: { ...letters, orient: "bottom", columns: 3, symbolSize: size ** 2, symbolStrokeWidth: size / 5 },
    header: letters,
    text: { fontSize: size },
    line: { strokeWidth: size / 5 },
    point: { size: 70, filled: true },
  };
}
