import assert from "node:assert/strict";
import { z } from "zod";
import { catalog } from "../../../src/addons/catalog/mod.ts";
import { tool } from "../../../src/kit/mod.ts";
import { connect } from "../../../src/kit/testing.ts";
import { addon, testIf } from "../../support/addons.ts";

const sandboxes = await addon("sandbox");
const test = testIf(sandboxes);

async function open(client, options) {
  const saved = [];
  const define = (name, run, access = "open") =>
    tool({ name, description: name, access, input: z.looseObject({}), run });
  const features = [
    define("list", () => ['[{"id":9007199254740993,"size":2},{"id":1,"size":3}]', "link: next"]),
    define("save", (args) => `Saved ${saved.push(args)}.`),
    define("ask", (_args, ctx) => ctx.confirm("Go on?")),
    define("wipe", () => void saved.push("wiped"), ["admin"]),
  ];
  const tools = catalog({ features, sandbox: sandboxes.sandbox(), ...options });
  const mcp = await connect(tools, client);
  return { ...mcp, saved, run: (code) => mcp.call("script", { code }) };
}

test("a script calls several tools, and only its answer comes back", async () => {
  await using mcp = await open();
  const { text } = await mcp.run(`
    const rows = await call("list");
    console.log(rows);
    const replies = await Promise.all(rows.map(({ id }) => call("save", { id })));
    return [rows[0].size + rows[1].size, ...replies];`);
  assert.equal(text, '[5,"Saved 1.","Saved 2."]');
  assert.deepEqual(mcp.saved, [{ id: "9007199254740993" }, { id: 1 }]);
});

test("each call passes the gate, and a failure says what was done", async () => {
  await using mcp = await open({ caller: { id: "ann" } }, { maxScriptCalls: 3 });
  const { isError, text } = await mcp.run('await call("save");\nawait call("wipe");');
  assert.equal(isError, true);
  assert.match(text, /no tool "wipe".*not undone: save$/s);
  assert.deepEqual(mcp.saved, [{}]);
  assert.match((await mcp.run('await call("script", { code: "1" })')).text, /no tool "script"/);
  assert.match((await mcp.run('console.log("so far"); throw 1')).text, /so far\nUncaught 1/);
  assert.match((await mcp.run('await call("save", 5)')).text, /an object of arguments/);
  assert.match((await mcp.run('for (;;) await call("list")')).text, /maxScriptCalls is 3/);
});

for (const era of ["2025", "2026"]) {
  test(`${era}: a question replays the script, and no call is made twice`, async () => {
    await using mcp = await open({ era, answers: [true, false] });
    const before = Date.now();
    const { text } = await mcp.run(`
      await call("save", { at: Date.now(), day: new Date(), luck: Math.random() });
      return [await call("ask"), await call("ask"), new Date(0).toISOString()];`);
    assert.equal(text, '[true,false,"1970-01-01T00:00:00.000Z"]');
    assert.equal(mcp.saved.length, 1);
    assert.ok(mcp.saved[0].at >= before);
  });
}
