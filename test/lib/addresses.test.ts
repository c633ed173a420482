import { expect, test } from "vitest";
import { isPrivateAddress } from "../../src/lib/net/addresses.ts";

test("an address is private in any spelling, unless a range allows it", () => {
  const closed = ["127.0.0.1", "10.1.2.3", "172.31.0.1", "100.64.0.1", "::1", "::", "fd00::1", "::ffff:a01:203"];
  expect(closed.filter((address) => !isPrivateAddress(address, []))).toEqual([]);
  expect(["192.0.2.1", "172.32.0.1", "2001:db8::1"].filter((address) => isPrivateAddress(address, []))).toEqual([]);
  expect(isPrivateAddress("10.1.2.3", ["10.1.0.0/16"])).toBe(false);
  expect(isPrivateAddress("10.1.2.3", ["10.2.0.0/16", "::/0"])).toBe(true);
});
