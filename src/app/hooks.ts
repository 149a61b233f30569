import type { Hono } from "hono";
import type { Space } from "../kit/store/space.ts";

/** The places where `main.ts` can extend the shell. */
export interface Hooks {
  /**
   * Adds HTTP routes, such as webhooks. They pass the Host and Origin checks, and must do their
   * own authentication. `store` is the handlers' `ctx.store.shared`.
   */
  routes?(app: Hono, kit: { store: Space; changed(uri: string): void }): void;
}
