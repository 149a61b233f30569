import assert from "node:assert/strict";
import { join } from "node:path";
import { startHttp, tempDir } from "../../support/process.ts";
import { findProgram, testWith } from "../../support/programs.ts";
import { post2026, replyOf } from "../../support/wire.ts";

const openssl = findProgram("openssl");

testWith("openssl", openssl, "serves over TLS", async () => {
  using dir = tempDir();
  const [cert, key] = [join(dir.path, "cert.pem"), join(dir.path, "key.pem")];
  const request =
    "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE";
  await new Deno.Command(openssl, { args: [...request.split(" "), "-out", cert, "-keyout", key] })
    .output();
  await using server = await startHttp({ args: ["--tls-cert", cert, "--tls-key", key] });
  using client = Deno.createHttpClient({ caCerts: [Deno.readTextFileSync(cert)] });
  assert.match(server.url, /^https:/);
  const { result } = await replyOf(
    post2026(server.url, "tools/call", { name: "whoami" }, { client }),
  );
  assert.equal(result.content[0].text, "local");
});
