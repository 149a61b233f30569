import assert from "node:assert/strict";
import { defineServer, SERVER_ID, source, tool } from "../../src/kit/mod.ts";
import { connect } from "../../src/kit/testing.ts";

const says = (name, text) => tool({ name, description: name, access: "open", run: () => text });

Deno.test("with onTaken, a source loses only the features whose names are taken", async () => {
  const taken = [];
  const extra = source({
    name: "extra",
    start(ctx) {
      ctx.provide([says("b", "earlier")]);
      const features = [says("a", "source"), says("b", "first"), says("b", "second")];
      ctx.provide(features, ({ name }) => taken.push(name));
    },
  });
  await using mcp = await connect([extra, says("a", "own")]);
  assert.deepEqual(taken, ["a", "b"]);
  assert.equal((await mcp.call("a")).text, "own");
  assert.equal((await mcp.call("b")).text, "first");
});

Deno.test("a server's id is shared by its instances, and by no other server", async () => {
  const features = [source({ name: "asks", start: async (ctx) => void await ctx.serverId() })];
  const named = (name) => defineServer({ name, version: "0", features });
  const idOf = ({ client }) => client.getServerCapabilities().experimental?.[SERVER_ID].id;
  await using first = await connect(named("a"));
  await using second = await connect(named("a"), { store: first.store, era: "2025" });
  await using otherName = await connect(named("b"), { store: first.store });
  await using otherStore = await connect(named("a"));
  await using unasked = await connect([says("a", "a")]);
  assert.equal(idOf(first), idOf(second));
  assert.equal(new Set([first, otherName, otherStore].map(idOf)).size, 3);
  assert.equal(idOf(unasked), undefined);
});
