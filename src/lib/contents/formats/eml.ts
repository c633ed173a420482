import PostalMime, { type Address } from "postal-mime";
import { bytesOf, type Contents, damaged, type Pictures, type ReadInner, type Source } from "./format.ts";
import { letterText } from "./letter.ts";

export async function read(source: Source, pictures: Pictures, readInner: ReadInner): Promise<Contents> {
  const mail = await PostalMime.parse(await bytesOf(source), { rfc822Attachments: true }).catch((cause: unknown) => {
    throw damaged(cause);
  });
  const headers = {
    From: named(mail.from && [mail.from]),
    "Reply-To": named(mail.replyTo),
    To: named(mail.to),
    Cc: named(mail.cc),
    Bcc: named(mail.bcc),
    // As it was written, in the sender's time zone.
    Date: mail.headers.find(({ key }) => key === "date")?.value,
    Subject: mail.subject,
  };
  const attachments = mail.attachments.map(({ filename, mimeType, content }) => ({
    name: filename ?? `unnamed (${mimeType})`,
    contentType: mimeType,
    bytes: typeof content === "string" ? Buffer.from(content) : new Uint8Array(content),
  }));
  return letterText({ headers, html: mail.html, text: mail.text, attachments }, source, pictures, readInner);
}

function named(people: Address[] = []): string {
  const one = ({ name, address, group }: Address): string =>
    group ? `${name}: ${named(group)}` : name && address ? `${name} <${address}>` : name || address;
  return people.map(one).join(", ");
}
