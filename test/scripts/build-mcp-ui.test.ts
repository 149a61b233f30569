import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { ROOT, run, tempDir } from "../support/process.ts";

Deno.test("a page is built into one file, and the check fails while that is stale", async () => {
  using dir = tempDir();
  const path = (name) => join(dir.path, name);
  const write = (name, text) => Deno.writeTextFileSync(path(`mcp-ui/card/${name}`), text);
  const build = (...args) => run({ main: path("scripts/build-mcp-ui.ts"), args });
  cpSync(join(ROOT, "scripts"), path("scripts"), { recursive: true });
  Deno.mkdirSync(path("mcp-ui/card"), { recursive: true });
  const remote = '<script src="https://cdn.example/a.js"></script>';
  const local = "<link href='a.css' rel=stylesheet>\r\n<SCRIPT type=module src=./main.ts></SCRIPT>";
  write("index.html", `\uFEFF${local}${remote}`);
  write("a.css", "\uFEFFp { color: red }");
  write("main.ts", 'const text: string = "$& </script><!--"; console.log(text);');

  assert.match((await build("--check")).stderr, /Out of date: static\/mcp-ui\/card\.html/);
  assert.equal((await build()).code, 0);
  const html = Deno.readTextFileSync(path("static/mcp-ui/card.html"));
  assert.ok(html.startsWith("<style>\np { color: red }</style>\n") && html.endsWith(remote), html);
  const [, script] = /<script type="module">(.*?)<\/script>/s.exec(html);
  const printed = [];
  new Function("console", script)({ log: (text) => printed.push(text) });
  assert.deepEqual(printed, ["$& </script><!--"]);
  assert.equal((await build("--check")).code, 0);

  write("main.ts", "console.log(2);");
  assert.equal((await build("--check")).code, 1);
  Deno.removeSync(path("mcp-ui/card"), { recursive: true });
  assert.match((await build("--check")).stderr, /Out of date/);
  assert.match((await build()).stdout, /Removed: 1/);
});
