import { envExample } from "../settings/help.ts";

export function run(): string {
  return envExample();
}
