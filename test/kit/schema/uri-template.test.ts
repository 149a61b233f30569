import assert from "node:assert/strict";
import { UriTemplate } from "@modelcontextprotocol/client";
import * as fc from "fast-check";
import { SetupError } from "../../../src/kit/mod.ts";
import { uriTemplate } from "../../../src/kit/schema/uri-template.ts";

const RUNS = { seed: 6, numRuns: 1000 };
const pieces = (...some) =>
  fc.array(fc.constantFrom(...some), { maxLength: 8 }).map((a) => a.join(""));
const climbs = (value) => value.split(/[/\\]/).includes("..") || value.includes("\0");

Deno.test("each kind of variable matches its own part of a URI", () => {
  for (
    const [template, uri, expected] of [
      ["notes://{id}", "notes://a%20b", { id: "a b" }],
      ["notes://{id}", "notes://a/b", undefined],
      ["notes://{id}", "notes://", undefined],
      ["notes://{id}", "notes://%zz", undefined],
      ["notes://{id}.md", "notes://a.md.md", { id: "a.md" }],
      ["file:///{+path}", "file:///a/b c.txt", { path: "a/b c.txt" }],
      ["file:///{+path}", "file:///a/%2e%2e/b", undefined],
      ["git://{+repo}/at/{ref}", "git://a/at/b/at/main", { repo: "a/at/b", ref: "main" }],
      ["find://all{?q,n}", "find://all?n=2&q=a%26b", { n: "2", q: "a&b" }],
      ["find://all{?q}", "find://all", {}],
      ["find://all{?q}", "find://all?qq=1", undefined],
    ]
  ) assert.deepEqual(uriTemplate(template).match(uri), expected, uri);
});

Deno.test("what the SDK's client expands is matched back to the same values", async () => {
  const value = fc.string({ unit: "grapheme", minLength: 1 }).filter((one) => !climbs(one));
  const template = "x://{a}/of/{b}{?q}";
  await fc.assert(
    fc.property(value, value, value, (a, b, q) => {
      const uri = new UriTemplate(template).expand({ a, b, q });
      assert.deepEqual(uriTemplate(template).match(uri), { a, b, q });
    }),
    RUNS,
  );
});

Deno.test("no URI makes a match throw, or gives a path that climbs", async () => {
  const templates = fc.constantFrom("x://{a}", "x://{+a}", "x://{a}/{+b}", "x://{+a}.{b}");
  const uris = pieces(
    "a",
    "/",
    "\\",
    "..",
    ".",
    "%2e",
    "%2F",
    "%5c",
    "%00",
    "%",
    "?",
    "#",
    "\ud800",
  );
  await fc.assert(
    fc.property(templates, uris, (template, rest) => {
      return !Object.values(uriTemplate(template).match(`x://${rest}`) ?? {}).some(climbs);
    }),
    RUNS,
  );
});

Deno.test("any template is compiled with distinct variables, or is refused by name", async () => {
  const templates = pieces("{a}", "{b}", "{+c}", "{?d,e}", "{?,}", "{#f}", "{", "}", "/", "-");
  await fc.assert(
    fc.property(templates, (rest) => {
      try {
        const { variables } = uriTemplate(`x://${rest}`);
        return !variables.includes("") && new Set(variables).size === variables.length;
      } catch (error) {
        return error instanceof SetupError && error.message.includes(rest);
      }
    }),
    RUNS,
  );
});
