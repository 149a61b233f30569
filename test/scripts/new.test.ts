import assert from "node:assert/strict";
import { copyProject } from "../support/project-copy.ts";

Deno.test("deno task new", async (t) => {
  using project = copyProject();

  await t.step("writes features that are served, formatted, typed and tested", async () => {
    for (
      const args of ["tool list-issues", "tool delete", "resource listIssues", "prompt server"]
    ) {
      const { code, stderr } = await project.task("new", ...args.split(" "));
      assert.equal(code, 0, stderr);
    }
    const { stdout } = await project.task("start", "list");
    for (
      const entry of ["list-issues(text)", "delete(text)", "list-issues://{id}", "server(topic)"]
    ) {
      assert.ok(stdout.includes(`  ${entry}\n`), stdout);
    }
    for (const command of ["fmt --check", "lint", "test -A"]) {
      const { code, stdout, stderr } = await project.run(...command.split(" "), "src/mcp", "test");
      assert.equal(code, 0, stdout + stderr);
      if (command === "test -A") assert.match(stdout, /4 passed/);
    }
  });

  await t.step("refuses a name that is taken or unfit, and changes nothing", async () => {
    const before = project.read("src/mcp/server.ts");
    for (
      const [args, message] of [
        [["tool", "list_issues"], /list-issues\.ts exists/],
        [["tool", "../x"], /A name is/],
        [["widget", "x"], /tool\|resource\|prompt/],
      ]
    ) {
      const { code, stderr } = await project.task("new", ...args);
      assert.equal(code, 1);
      assert.match(stderr, message);
    }
    assert.equal(project.read("src/mcp/server.ts"), before);
  });
});
