import type { Context } from "hono";
import { html, raw } from "hono/html";
import type { ContentfulStatusCode } from "hono/utils/http-status";

export type Html = ReturnType<typeof html>;

const STYLE = `
:root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif; accent-color: #2563eb;
  --soft: light-dark(#52525b, #b4b4bb); --line: light-dark(#8e8e96, #71717a) }
body { margin: 0; padding: .75rem; background: light-dark(#f4f4f5, #18181b) }
main { max-width: 30rem; margin: min(8vh, 6vw) auto; padding: clamp(1.1rem, 5vw, 2rem);
  border-radius: .75rem; background: light-dark(#fff, #27272a); box-shadow: 0 1px 3px #0003;
  overflow-wrap: anywhere }
h1 { margin: .25rem 0 1.25rem; font-size: clamp(1.05rem, 4vw, 1.2rem); font-weight: 600;
  line-height: 1.4; white-space: pre-wrap }
small, header { display: block; color: var(--soft); font-size: .875rem }
a { color: light-dark(#1d4ed8, #93c5fd) }
.field { margin: 0 0 1rem; padding: 0; border: 0 }
label, legend { display: block; padding: 0; font-weight: 500 }
label span { color: var(--soft); font-size: .875rem; font-weight: 400 }
fieldset label { padding: .2rem 0; font-weight: 400 }
[type=checkbox] { width: 1.1rem; height: 1.1rem; margin: 0 .3rem 0 0; vertical-align: -.18rem }
input:not([type=checkbox]), select { box-sizing: border-box; width: 100%; height: 2.75rem;
  margin-top: .25rem; padding: 0 .6rem; border: 1px solid var(--line); border-radius: .375rem;
  background: light-dark(#fff, #1c1c1f); color: inherit; font: inherit }
:focus-visible { outline: 2px solid light-dark(#2563eb, #93c5fd); outline-offset: 1px }
button { min-width: 6rem; margin: .5rem .5rem 0 0; padding: .6rem 1.25rem; font: inherit;
  border: 1px solid var(--line); border-radius: .375rem; background: none; cursor: pointer }
button.main { border-color: #2563eb; background: #2563eb; color: #fff }
[role=alert] { padding: .6rem .8rem; border-radius: .375rem; white-space: pre-wrap;
  background: light-dark(#fef2f2, #3f2527); color: light-dark(#b91c1c, #fca5a5) }`;

const POLICY =
  "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'; base-uri 'none'";

/** A whole page, with no script. `html` escapes every value that is put into it. */
export async function page(
  c: Context,
  { from, title, status = 200 }: { from: string; title: string; status?: ContentfulStatusCode },
  body: Html,
): Promise<Response> {
  c.header("content-security-policy", POLICY);
  return await c.html(
    html`
      <!DOCTYPE html>
      <html lang="en">
        <head>
          <meta charset="utf-8">
          <meta name="viewport" content="width=device-width, initial-scale=1">
          <title>${from}</title>
          ${raw(`<style>${STYLE}</style>`)}
        </head>
        <body>
          <main>
            <header>${from}</header>
            <h1>${title}</h1>
            ${body}
          </main>
        </body>
      </html>
    `,
    status,
  );
}
