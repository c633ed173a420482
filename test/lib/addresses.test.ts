import * as fc from "fast-check";
import { build } from "rolldown";
import { expect, test } from "vitest";
import { isPrivateAddress } from "../../src/lib/net/addresses.ts";

test("an address is private in any spelling, unless a range allows it", () => {
  const closed = ["127.0.0.1", "10.1.2.3", "172.31.0.1", "100.64.0.1", "::1", "::", "fd00::1", "::ffff:a01:203"];
  expect(closed.filter((address) => !isPrivateAddress(address, []))).toEqual([]);
  expect(["192.0.2.1", "172.32.0.1", "2001:db8::1"].filter((address) => isPrivateAddress(address, []))).toEqual([]);
  expect(isPrivateAddress("10.1.2.3", ["10.1.0.0/16"])).toBe(false);
  expect(isPrivateAddress("10.1.2.3", ["10.2.0.0/16", "::/0"])).toBe(true);
});

test("the browser and web_read's package hold the same addresses to be private", async () => {
  // The package has its check only as TypeScript, which Node does not load from node_modules.
  const { output } = await build({
    input: "node_modules/pi-web-access/ssrf-protection.ts",
    platform: "node",
    write: false,
    logLevel: "silent",
    external: ["undici"],
    output: { codeSplitting: false },
  });
  const { validateRemoteUrl } = await import(`data:text/javascript,${encodeURIComponent(output[0].code)}`);
  const second = fc.constantFrom(0, 15, 16, 17, 18, 19, 20, 31, 32, 63, 64, 127, 128, 167, 168, 169, 253, 254, 255);
  const v4 = fc
    .tuple(fc.oneof(fc.nat(255), fc.constantFrom(100, 169, 172, 192, 198)), second)
    .map(([a, b]) => `${a}.${b}.0.1`);
  const v6 = fc.integer({ min: 0xfb00, max: 0xffff }).map((first) => `${first.toString(16)}::1`);
  const addresses = fc.oneof(
    v4,
    v4.map((each) => `::ffff:${each}`),
    v6,
    fc.constantFrom("::", "::1", "::2"),
  );
  const property = fc.asyncProperty(addresses, async (address) => {
    const url = `http://${address.includes(":") ? `[${address}]` : address}/`;
    const isRefused = await validateRemoteUrl(url, { allowRanges: [] }).then(
      () => false,
      () => true,
    );
    expect(isPrivateAddress(address, [])).toBe(isRefused);
  });
  await fc.assert(property, { seed: 30, numRuns: 1000 });
});
