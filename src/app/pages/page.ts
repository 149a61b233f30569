import type { Context } from "hono";
import { html, raw } from "hono/html";
import type { ContentfulStatusCode } from "hono/utils/http-status";

export type Html = ReturnType<typeof html>;

const STYLE = `
:root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif; accent-color: #2563eb }
body { margin: 0; padding: 1rem; background: light-dark(#f4f4f5, #18181b) }
main { max-width: 32rem; margin: 8vh auto; padding: 1.5rem; border-radius: .75rem;
  background: light-dark(#fff, #27272a); box-shadow: 0 1px 3px #0003; overflow-wrap: anywhere }
h1 { margin: .25rem 0 1rem; font-size: 1.25rem; white-space: pre-wrap }
small, header { display: block; color: light-dark(#52525b, #b4b4bb) }
a { color: light-dark(#1d4ed8, #93c5fd) }
.field { margin: 0 0 1rem; padding: 0; border: 0 }
label, legend { display: block; padding: 0; font-weight: 600 }
fieldset label { font-weight: 400 }
input:not([type=checkbox]), select { box-sizing: border-box; width: 100%; padding: .5rem; font: inherit;
  border: 1px solid #85858d; border-radius: .375rem }
button { margin: .5rem .5rem 0 0; padding: .6rem 1.25rem; font: inherit; cursor: pointer;
  border: 1px solid #85858d; border-radius: .375rem; background: none }
button.main { border-color: #2563eb; background: #2563eb; color: #fff }
[role=alert] { color: light-dark(#b91c1c, #fca5a5); white-space: pre-wrap }`;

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
