/**
 * The host shell. Import it before your own code: from then on, whatever is printed to standard
 * output goes to standard error.
 *
 * @module
 */
import "./stdout.ts";

export type { Hooks, Identity, Rights } from "./hooks.ts";
export { serve } from "./serve.ts";
