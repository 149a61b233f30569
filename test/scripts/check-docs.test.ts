import assert from "node:assert/strict";
import { join } from "node:path";
import { ROOT, run, tempDir } from "../support/process.ts";

const block = (code, mark = "ts") => `\`\`\`${mark}\n${code}\n\`\`\`\n`;

Deno.test("a type error in a page is reported at its line, and a fragment is passed over", async () => {
  using dir = tempDir();
  const page = join(dir.path, "page.md");
  Deno.writeTextFileSync(
    page,
    block("// src/mcp/size.ts\nexport const size = 1;") +
      block("not even code", "ts ignore") +
      block('import { size } from "../size.ts";\nconst text: string = size;'),
  );
  const { code, stderr } = await run({ main: join(ROOT, "scripts/check-docs.ts"), args: [page] });
  assert.equal(code, 1);
  assert.match(stderr, /'number' is not assignable to type 'string'.*page\.md\/line-9\.ts.*:10:/s);
  assert.doesNotMatch(stderr, /not even code/);
});
