// Outlook's messages.
import { legacyHookDecode } from "@exodus/bytes/encoding.js";
import { decompressRTF } from "@kenjiuno/decompressrtf";
import msgreader, { type FieldsData } from "@kenjiuno/msgreader";
import { bytesOf, type Contents, damaged, type Pictures, type ReadInner, type Source } from "./format.ts";
import { letterText } from "./letter.ts";

/** The package is CommonJS, whose default export Node and the bundler see differently. */
const MsgReader: typeof msgreader.default = msgreader.default ?? msgreader;
const CODE_PAGES: Record<number, string> = {
  932: "shift_jis",
  936: "gbk",
  949: "euc-kr",
  950: "big5",
  20866: "koi8-r",
  28592: "iso-8859-2",
  65001: "utf-8",
};

export async function read(source: Source, pictures: Pictures, readInner: ReadInner): Promise<Contents> {
  const { buffer, byteOffset, length } = await bytesOf(source);
  const open = (ansiEncoding?: string): InstanceType<typeof MsgReader> =>
    Object.assign(new MsgReader(new DataView(buffer, byteOffset, length)), { parserConfig: { ansiEncoding } });
  // An older message is in the code page that it names.
  const { error, messageCodepage, internetCodepage } = open().getFileData();
  if (error) throw damaged(error);
  const reader = open(encodingOf(messageCodepage ?? internetCodepage));
  const mail = reader.getFileData();

  const to = (kind: FieldsData["recipType"]): string | undefined =>
    mail.recipients
      ?.filter(({ recipType = "to" }) => recipType === kind)
      .map(({ name, smtpAddress, email }) => named(name, smtpAddress ?? email))
      .join(", ");
  const headers = {
    From: named(mail.senderName, mail.senderSmtpAddress ?? mail.senderEmail),
    To: to("to"),
    Cc: to("cc"),
    Bcc: to("bcc"),
    Date: mail.clientSubmitTime ?? mail.messageDeliveryTime,
    Subject: mail.subject,
    Starts: mail.apptStartWhole,
    Ends: mail.apptEndWhole,
    Place: mail.apptLocation,
  };
  const attachments = (mail.attachments ?? []).map((attachment) => {
    const { fileName, content } = reader.getAttachment(attachment);
    return { name: fileName ?? "unnamed", contentType: attachment.attachMimeTag, bytes: content };
  });
  const html = mail.bodyHtml ?? (mail.html && legacyHookDecode(mail.html, encodingOf(mail.internetCodepage)));
  if (!html && !mail.body?.trim() && mail.compressedRtf) {
    attachments.unshift({
      name: "body.rtf",
      contentType: undefined,
      bytes: Buffer.from(decompressRTF([...mail.compressedRtf])),
    });
  }
  return letterText({ headers, html, text: mail.body, attachments }, source, pictures, readInner);
}

function named(name: string | undefined, address: string | undefined): string {
  return name && address && name !== address ? `${name} <${address}>` : (name ?? address ?? "");
}

function encodingOf(page = 1252): string {
  if (page === 874 || (page >= 1250 && page <= 1258)) return `windows-${page}`;
  return CODE_PAGES[page] ?? "windows-1252";
}
