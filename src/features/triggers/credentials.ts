import { createHmac, hash, timingSafeEqual } from "node:crypto";
import { MINUTE, SECOND } from "../../lib/time.ts";

/** How far a Standard Webhooks timestamp may be from now, as its specification suggests. */
const TOLERANCE = 5 * MINUTE;

export type Header = (name: string) => string | undefined;

/** Whether a request has the secret as a bearer token or as GitLab sends it, or is signed with it as GitHub or Standard Webhooks do. */
export function isAuthentic(secret: string, header: Header, body: Buffer, now: number): boolean {
  const bearer = /^Bearer +(.+)$/i.exec(header("authorization") ?? "")?.[1];
  return (
    isSame(bearer, secret) ||
    isSame(header("x-gitlab-token"), secret) ||
    isSame(header("x-hub-signature-256"), `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`) ||
    hasStandardSignature(secret, header, body, now)
  );
}

function hasStandardSignature(secret: string, header: Header, body: Buffer, now: number): boolean {
  const [id, timestamp] = [header("webhook-id"), header("webhook-timestamp")];
  if (!id || !(Math.abs(Number(timestamp) * SECOND - now) <= TOLERANCE)) return false;
  // The specification's secrets are base64. Senders that take any text as a secret sign with that text.
  const encoded = /^(?:whsec_)?([A-Za-z0-9+/]{8,}={0,2})$/.exec(secret)?.[1];
  const keys = encoded ? [Buffer.from(encoded, "base64"), secret] : [secret];
  const signatures = header("webhook-signature")?.split(" ") ?? [];
  return keys.some((key) => {
    const expected = createHmac("sha256", key).update(`${id}.${timestamp}.`).update(body).digest("base64");
    return signatures.some((signature) => isSame(signature, `v1,${expected}`));
  });
}

/** In a time that tells nothing of either. */
function isSame(given: string | undefined, expected: string): boolean {
  return given !== undefined && timingSafeEqual(hash("sha256", given, "buffer"), hash("sha256", expected, "buffer"));
}
