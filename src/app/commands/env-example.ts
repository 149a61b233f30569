import { envExample } from "../settings/help.ts";

export function run(): Promise<string> {
  return Promise.resolve(envExample());
}
