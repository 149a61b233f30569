import { setTimeout as delay } from "node:timers/promises";
import { openClient } from "../test/support/clients.ts";
import { CONTENDERS, type Era, launch } from "./contenders.ts";
import type { Row } from "./report.ts";

/** A call that asks once, one at a time, through the official client of the era. */
export async function timeQuestions(era: Era): Promise<Row> {
  const rates: Record<string, number> = {};
  for (const { name, file } of CONTENDERS.filter(({ eras }) => eras.includes(era))) {
    await using server = await launch(file, { sessions: true });
    let asked = 0;
    await using mcp = await openClient({
      era,
      url: server.url,
      capabilities: { elicitation: {} },
      handlers: {
        "elicitation/create": () => (asked++, { action: "accept", content: { confirm: true } }),
      },
    });
    // Some peers ask on the GET stream, which the client opens in the background.
    await delay(500);
    for (const ms of [1000, 2000]) {
      const [start, before] = [performance.now(), asked];
      while (performance.now() - start < ms) {
        const a = asked;
        const { structuredContent } = await mcp.call("add-confirmed", { a, b: 1 }, {
          timeout: 3000,
        }).catch((cause) => {
          throw new Error(`${name} did not reply.`, { cause });
        });
        if (structuredContent?.sum !== asked) throw new Error(`${name} did not ask once and add.`);
      }
      rates[name] = (asked - before) / (performance.now() - start) * 1000;
    }
  }
  return { group: `HTTP ${era}`, name: "a question's round trip", rates };
}
