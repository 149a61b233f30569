import assert from "node:assert/strict";
import { oldestTest, onOldest } from "../../support/oldest-deno.ts";
import { ROOT, tempDir } from "../../support/process.ts";
import { exec } from "../../support/project.ts";

oldestTest("on a Deno that cannot pin an address, nothing is sent", async () => {
  using dir = tempDir();
  let requests = 0;
  const options = { hostname: "127.0.0.1", port: 0, onListen() {} };
  await using site = Deno.serve(options, () => new Response(String(++requests)));
  const script = `
    import { guardedFetch } from "./src/kit/fetch/guarded-fetch.ts";
    import { limitsWith } from "./src/kit/limits.ts";
    const { signal } = new AbortController();
    const rules = { allowHosts: [], signal, limits: limitsWith(), isPublic: () => true };
    await guardedFetch("http://127.0.0.1:${site.addr.port}/", {}, rules);`;
  const { deno, env } = await onOldest(dir.path);
  const ran = exec(deno, ["eval", "--cached-only", "--frozen", script], { cwd: ROOT, env });
  await assert.rejects(ran, /ctx\.fetch needs Deno/);
  assert.equal(requests, 0);
});
