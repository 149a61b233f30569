import type { Caller } from "../../kit/features/access.ts";
import type { Shell } from "../shell.ts";
import { grantOf } from "./grant.ts";
import { Tokens } from "./tokens.ts";

/** A task's owner as they are now, or nothing if they are shut out. A task keeps no token. */
export async function refresh(shell: Shell, owner: Caller): Promise<Caller | undefined> {
  if (owner.id.startsWith("token:")) {
    return await new Tokens((await shell.open()).store).refresh(owner);
  }
  // The local user, the scheduler and the one bearer token hold every scope, and always will.
  if (!/^(oauth|hook):/.test(owner.id) || !shell.hooks.refreshCaller) return owner;
  const now = await shell.hooks.refreshCaller(owner);
  return now ? grantOf("", { ...now, id: owner.id, claims: owner.claims }).caller : undefined;
}
