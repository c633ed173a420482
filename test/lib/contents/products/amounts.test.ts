import * as fc from "fast-check";
import { expect, test } from "vitest";
import { amountsIn } from "../../../../src/lib/contents/products/amounts.ts";

const valuesIn = (texts: string[], mark?) => amountsIn(texts, mark).map((amount) => amount?.value);

test.each([
  ["1,200", 1200, "#,##0"],
  ["$300", 300, '"$"0'],
  ["412,50", 412.5, "0.00"],
  ["1.200,50 €", 1200.5, '#,##0.00" €"'],
  ["CHF 1'200.50", 1200.5, '"CHF "#,##0.00'],
  ["1,20,000", 120_000, "#,##0"],
  ["+12.5%", 12.5, "+0.0%;-0.0%"],
  ["(300)", -300, "0;(0)"],
  ["$(1,300)", -1300, '"$"#,##0;("$"#,##0)'],
  ["−0,125", -0.125, "0.000"],
])("%s is %d, shown as %s", (text, value, format) => {
  expect(amountsIn([text])).toMatchObject([{ value, format }]);
});

test("ids, formulas, addresses and what could be two amounts are no amounts", () => {
  const texts = ["007", "1234567890123456789", "=1+1", "+44 207 946", "1e5", "1.2.3", "192.168.100.200", "28.03.2027"];
  for (const text of [...texts, "€1.200", "(300", "$5%", "TOP 10", "1,2,3", "-", "."])
    expect(valuesIn([text]), text).toEqual([undefined]);
});

test("the rest of a column, or else of the file, settles what 1.200 means", () => {
  expect(valuesIn(["1.200", "412,50"])).toEqual([1200, 412.5]);
  expect(valuesIn(["1.200", "412.5"])).toEqual([1.2, 412.5]);
  expect(valuesIn(["1,200", "2,5"])).toEqual([1.2, 2.5]);
  expect(valuesIn(["1.200"], ",")).toEqual([1200]);
  expect(valuesIn(["1.200", "7"], "?")).toEqual([undefined, 7]);
  expect(valuesIn(["1,200", "412,50"])).toEqual([undefined, 412.5]);
});

test("a column of money is read back as it was, however its country writes it", () => {
  const locales = ["en-US", "en-IN", "de-DE", "de-CH", "fr-FR", "es-ES", "pt-BR", "sv-SE", "pl-PL", "ja-JP"];
  const styles = [
    {},
    { style: "currency", currency: "EUR" },
    { style: "currency", currency: "EUR", currencySign: "accounting" },
  ];
  const cents = fc.array(fc.integer({ min: -2e9, max: 2e9 }), { minLength: 1, maxLength: 5 });
  const property = fc.property(fc.constantFrom(...locales), fc.constantFrom(...styles), cents, (locale, style, all) => {
    const { format } = new Intl.NumberFormat(locale, {
      ...style,
      minimumFractionDigits: 2,
    } as Intl.NumberFormatOptions);
    const amounts = all.map((each) => each / 100);
    expect(valuesIn(amounts.map(format))).toEqual(amounts);
  });
  fc.assert(property, { seed: 1, numRuns: 400 });
});
