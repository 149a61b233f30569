import assert from "node:assert/strict";
import { join } from "node:path";
import { ROOT, startHttp, tempDir } from "../support/process.ts";

/** Runs the official suite, which has a lock file of its own, and gives its checks by scenario. */
async function runSuite(url, version) {
  using output = tempDir();
  const config = join(ROOT, "test/conformance/suite/deno.json");
  const args = ["server", "--url", url, "--requirements", version, "--output-dir", output.path];
  const { code, stdout, stderr } = await new Deno.Command(Deno.execPath(), {
    args: ["run", "-qA", "--frozen", "--config", config, "conformance", ...args],
  }).output();
  const scenarios = [...Deno.readDirSync(output.path)].map(({ name }) => ({
    name,
    checks: JSON.parse(Deno.readTextFileSync(join(output.path, name, "checks.json"))),
  }));
  return {
    code,
    scenarios,
    text: [stdout, stderr].map((bytes) => new TextDecoder().decode(bytes)).join("\n"),
  };
}

for (const [version, atLeast] of [["2026-07-28", 50], ["2025-11-25", 33]]) {
  Deno.test(`passes every server scenario of the conformance suite for ${version}`, async () => {
    await using server = await startHttp({ main: join(ROOT, "test/conformance/server.ts") });
    const { code, scenarios, text } = await runSuite(server.url, version);
    // The exit code covers the required scenarios. The optional ones must pass too.
    const bad = scenarios.flatMap(({ name, checks }) =>
      checks.filter(({ status }) => /FAILURE|WARNING/.test(status)).map((check) =>
        `${name} ${check.status} ${check.id}: ${check.errorMessage}`
      )
    );
    assert.deepEqual(bad, []);
    assert.equal(code, 0, text);
    assert.ok(scenarios.length >= atLeast, `only ${scenarios.length} scenarios ran`);
  });
}
