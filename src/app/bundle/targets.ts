import process from "node:process";
import { SetupError } from "../../kit/errors.ts";
import { preview } from "../../kit/json.ts";

/** The platforms for which Deno's makers publish a binary on npm. */
export const PLATFORMS = ["darwin", "linux", "win32"]
  .flatMap((os) => [`${os}-arm64`, `${os}-x64`]);

export interface Target {
  name: string;
  os: string;
  arch: string;
  /** Where Deno's binary is, inside the bundle. */
  deno: string;
}

export function targetOf(name = `${process.platform}-${process.arch}`): Target {
  if (!PLATFORMS.includes(name)) {
    throw new SetupError(`${preview(name)} is not one of: ${PLATFORMS.join(", ")}, all.`);
  }
  const [os, arch] = name.split("-");
  const folder = `node_modules/@deno/${name}${os === "linux" ? "-glibc" : ""}`;
  return { name, os, arch, deno: `${folder}/deno${os === "win32" ? ".exe" : ""}` };
}
