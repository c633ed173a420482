// The two HTML documents, and what they may load.
import { hash } from "node:crypto";

const SIGN_IN_STYLE =
  ":root{color-scheme:light dark}body{font:16px/1.6 system-ui,sans-serif;max-width:30rem;margin:18vh auto;padding:0 1.5rem}";
const ICON =
  "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 16 16'%3E%3Ccircle cx='8' cy='8' r='5.5' fill='none' stroke='%232f8f7d' stroke-width='3'/%3E%3C/svg%3E";

export const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  `style-src 'self' 'sha256-${hash("sha256", SIGN_IN_STYLE, "base64")}'`,
  "img-src 'self' data:",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join("; ");

function documentOf(head: string, body: string): string {
  return `<!doctype html><html lang="en"><head><meta charset="utf-8"><title>Roundtable</title>
<meta name="viewport" content="width=device-width, initial-scale=1"><link rel="icon" href="${ICON}">
${head}</head><body>${body}</body></html>`;
}

export const APP = documentOf(
  '<link rel="stylesheet" href="/assets/app.css"><script type="module" src="/assets/app.js"></script>',
  "<noscript>The console needs JavaScript.</noscript>",
);

export const SIGN_IN = documentOf(
  `<style>${SIGN_IN_STYLE}</style>`,
  `<main><h1>Sign in to Roundtable</h1><p>Open the link that <code>roundtable console</code> printed.</p>
<p>A link works once, for 15 minutes. For a new one, press Enter where the console runs, or start it again.</p></main>`,
);
