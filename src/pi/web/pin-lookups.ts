import dns, { type LookupAddress } from "node:dns";
import { syncBuiltinESMExports } from "node:module";
import type { LookupFunction } from "node:net";
import { lookupOf } from "../../lib/net/addresses.ts";

/**
 * The package checks a name's addresses, and fetch then looks the name up again, when its server may give a private
 * one instead. This makes the first answer hold for good, so it is only for a thread that is replaced after a few calls.
 */
export function pinLookups(): void {
  const { lookup } = dns.promises;
  const answers = new Map<string, Promise<LookupAddress[]>>();

  function addressesOf(hostname: string): Promise<LookupAddress[]> {
    // The package checks a name without its final dot, which fetch keeps.
    const name = hostname.replace(/\.+$/, "");
    const answer = answers.get(name) ?? lookup(name, { all: true });
    answers.set(name, answer);
    return answer;
  }

  const forSockets: LookupFunction = (hostname, options, done) => {
    addressesOf(hostname).then(
      (addresses) => lookupOf(addresses)(hostname, options, done),
      (error) => done(error, []),
    );
  };
  Object.assign(dns, { lookup: forSockets });
  Object.assign(dns.promises, { lookup: addressesOf });
  syncBuiltinESMExports();
}
