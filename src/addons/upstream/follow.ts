import { LoopError, type SourceContext, waitOrAbort } from "../../kit/mod.ts";
import { causeOf } from "./failure.ts";
import { Link } from "./link.ts";
import { type Lists, readLists, type Report } from "./lists.ts";
import { Mount } from "./mount.ts";
import type { UpstreamOptions } from "./options.ts";

/** How long a slow upstream may hold up this server's start. */
const START_MS = 2000;
/** The least time between two readings of the lists, however many notices come. */
const GAP_MS = 250;
const MAX_RETRY_MS = 4000;
const MAX_REPORTS = 20;

/** Mounts an upstream, and keeps what is mounted in step with it until the server stops. */
export async function follow(options: UpstreamOptions, ctx: SourceContext): Promise<void> {
  const { refreshMs = 30_000 } = options;
  let stale = new AbortController();
  const link = new Link(options, ctx, () => stale.abort());
  const tried = new AbortController();
  let lists: Lists | undefined;
  let reported = "[]";

  async function refresh(): Promise<void> {
    const leftOut: string[] = [];
    const report: Report = (what, why) => leftOut.push(`${what.slice(0, 100)}: ${why}`);
    const features = await link.use(async (connection) => {
      lists = await readLists(connection.client, options, lists, report);
      return new Mount(link, connection, options).features(lists, report);
    });
    ctx.provide(features, ({ name }) => report(name, "Its name or URI is taken. Set a prefix."));
    const before = reported;
    reported = JSON.stringify(leftOut.sort());
    if (reported === before || leftOut.length === 0) return;
    const fields = { count: leftOut.length, leftOut: leftOut.slice(0, MAX_REPORTS) };
    ctx.log("warning", "Some of an upstream's features are left out", fields);
  }

  async function keepUp(): Promise<void> {
    let trouble: string | undefined;
    for (let failures = 0; !ctx.signal.aborted;) {
      stale = new AbortController();
      try {
        await refresh();
        if (failures > 0) ctx.log("info", "An upstream is back");
        failures = 0;
        trouble = undefined;
      } catch (error) {
        if (ctx.signal.aborted) break;
        // What is mounted stays listed through an outage, since many hosts list only once.
        const isLoop = error instanceof LoopError;
        if (isLoop) ctx.provide([]);
        const message = isLoop ? "An upstream is refused" : "An upstream is down";
        if (trouble !== message) ctx.log("warning", message, { cause: causeOf(error) });
        trouble = message;
        link.reset();
        failures++;
      }
      tried.abort();
      await waitOrAbort(Math.min(GAP_MS * 2 ** failures, MAX_RETRY_MS), ctx.signal);
      if (failures === 0) await waitOrAbort(refreshMs, AbortSignal.any([ctx.signal, stale.signal]));
    }
  }

  keepUp();
  await waitOrAbort(START_MS, tried.signal);
}
