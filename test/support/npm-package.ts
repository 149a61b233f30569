import { join } from "node:path";

/**
 * The path of a file in an npm package, which is downloaded on first use. This is for packages too
 * large for deno.json, as everyone who installs the server downloads those.
 */
export async function packageFile(nameAndVersion, file) {
  const args = ["info", "--json", "--no-config", "--no-lock", `npm:${nameAndVersion}`];
  const output = await new Deno.Command(Deno.execPath(), { args }).output();
  const text = (bytes) => new TextDecoder().decode(bytes);
  if (!output.success) throw new Error(text(output.stderr));
  return join(JSON.parse(text(output.stdout)).npmPackages[nameAndVersion].localPath, file);
}

/** GitHub's description of its REST API. It names real hosts, so never use it without `baseUrl`. */
export function githubDescription() {
  return packageFile("@octokit/openapi@24.0.0", "generated/api.github.com.json");
}
