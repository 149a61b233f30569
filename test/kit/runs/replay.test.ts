import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import { z } from "zod";
import { connect } from "../../../src/kit/testing.ts";
import { ERAS } from "../../support/clients.ts";
import { openPrompt, openResource, openTool } from "../../support/features.ts";
import { until } from "../../support/wait.ts";

for (const era of ERAS) {
  const test = (name, fn) => Deno.test(`${era}: ${name}`, fn);
  /** Calls a tool with this handler once, and gives its result with the questions that it put. */
  const tryOut = async (run, options = {}, others = []) => {
    await using mcp = await connect([openTool("it", run), ...others], { era, ...options });
    return { ...await mcp.call("it"), asked: mcp.asked };
  };

  test("steps in a loop run once each, and their values come back in one form", async () => {
    const [acts, seen] = [[], []];
    const value = {
      at: new Date(5),
      big: 2n ** 70n,
      set: new Set([1]),
      bytes: new Uint8Array([7]),
      none: undefined,
    };
    const { text } = await tryOut(async (_, ctx) => {
      seen.push(await ctx.step("value", () => value));
      for (const i of [1, 2, 3]) {
        if (await ctx.confirm("Next?")) {
          await ctx.step("act", () => acts.push(i));
        }
      }
      return "end";
    }, { answers: [true, false, true] });
    assert.deepEqual([text, acts], ["end", [1, 3]]);
    assert.deepEqual(seen, [value, value, value, value]);
  });

  test("parallel branches get their own steps back, whichever finished first", async () => {
    const { text } = await tryOut(async (_, ctx) => {
      const rows = await Promise.all([30, 0].map(async (ms) => {
        await ctx.step("wait", () => delay(ms));
        return `${ms}:${await ctx.step("read", () => ms)}`;
      }));
      await ctx.confirm("Sure?");
      return rows.join();
    }, { answers: [true] });
    assert.equal(text, "30:30,0:0");
  });

  test("a branch that was answered does not take the step of one that went ahead", async () => {
    const acts = [];
    await tryOut(async (_, ctx) => {
      await Promise.all(["asks", "goes"].map(async (name) => {
        if (name === "asks") await ctx.confirm("Sure?");
        else for (const step of ["a", "b", "c"]) await ctx.step(step, () => {});
        await ctx.step("act", () => acts.push(name));
      }));
      await ctx.confirm("Again?");
    }, { answers: [true, true] });
    assert.deepEqual(acts, ["goes", "asks"]);
  });

  test("a race has the same winner on replay", async () => {
    const winners = [];
    await tryOut(async (_, ctx) => {
      const over = Promise.withResolvers();
      const slow = ctx.step("slow", () => over.promise.then(() => "step"));
      winners.push(await Promise.race([slow, ctx.sleep(5).then(() => "sleep")]));
      over.resolve();
      await ctx.confirm("Sure?");
    }, { answers: [true] });
    assert.deepEqual(winners, ["sleep", "sleep"]);
  });

  test("steps inside a step have keys of their own, which a retry keeps", async () => {
    const keys = [];
    await tryOut(async (_, ctx) => {
      const charge = () => ctx.step("charge", ({ key }) => keys.push(key));
      await ctx.step("both", async ({ attempt }) => {
        await charge();
        await charge();
        if (attempt === 1) throw new Error("down");
      }, { retry: { attempts: 2, delayMs: 0 } });
      await charge();
    });
    assert.deepEqual(keys.map((key) => keys.indexOf(key)), [0, 1, 0, 1, 4]);
  });

  test("a step that is dropped for want of an await is logged", async () => {
    const run = (_, ctx) => void ctx.step("audit", () => {});
    await using mcp = await connect([openTool("it", run)], { era });
    await mcp.call("it");
    await until(() => mcp.log.some(({ message }) => /await/.test(message)));
  });

  test("try/catch cannot swallow a pause", async () => {
    const acts = [];
    await tryOut(async (_, ctx) => {
      try {
        if (!await ctx.confirm("Sure?")) return;
      } catch {
        acts.push("caught");
      }
      acts.push("acted");
    }, { answers: [false] });
    assert.deepEqual(acts, []);
  });

  test("a write outside a step, then a question, fails and names the fix", async () => {
    const { isError, text, asked } = await tryOut(async (_, ctx) => {
      await ctx.store.set("k", 1);
      await ctx.confirm("Sure?").catch(() => {});
      return "went on";
    }, { answers: [true] });
    assert.deepEqual([isError, asked], [true, []]);
    assert.match(text, /ctx\.step/);
  });

  test("a write beside a running step is still outside it", async () => {
    const { text } = await tryOut(async (_, ctx) => {
      await Promise.all([
        ctx.step("slow", () => delay(20)),
        delay(5).then(() => ctx.store.set("k", 1)),
      ]);
      await ctx.confirm("Sure?");
    });
    assert.match(text, /wrote and then paused/);
  });

  test("a question inside a step fails and names the fix", async () => {
    const { text } = await tryOut((_, ctx) => ctx.step("s", () => ctx.confirm("Sure?")));
    assert.match(text, /Ask first/);
  });

  test("a step in flight settles before the pause, and a failed step stays failed", async () => {
    let runs = 0;
    const { text } = await tryOut(async (_, ctx) => {
      const failing = ctx.step("flaky", async () => {
        await delay(20);
        if (++runs === 1) throw Object.assign(new Error("down"), { code: "E_DOWN" });
      }).catch(({ message, code }) => `${message} ${code}`);
      return (await Promise.all([failing, ctx.confirm("Sure?")])).join();
    }, { answers: [true] });
    assert.deepEqual([text, runs], ["down E_DOWN,true", 1]);
  });

  test("a question that has changed is asked again", async () => {
    let price = 5;
    const answers = () => (price = 9, true);
    const { text, asked } = await tryOut(
      async (_, ctx) => await ctx.confirm(`Pay ${price}?`) && `paid ${price}`,
      { answers },
    );
    assert.deepEqual([text, asked], ["paid 9", ["Pay 5?", "Pay 9?"]]);
  });

  test("an answer that fails the schema is not a yes", async () => {
    const form = z.object({ n: z.number().multipleOf(2) });
    const run = async (_, ctx) =>
      [await ctx.confirm("A?"), await ctx.ask("B?", form), await ctx.ask("C?", form)].map((it) =>
        JSON.stringify(it)
      ).join();
    const { text } = await tryOut(run, { answers: [{ confirm: "yes" }, { n: 3 }, { n: "4" }] });
    assert.equal(text, 'false,,{"n":4}');
  });

  test("an answer that fails only a refinement is asked for again, twice at most", async () => {
    const form = z.object({ n: z.number().refine((n) => n % 2 === 0, "Must be even") });
    const run = async (_, ctx) => JSON.stringify(await ctx.ask("N?", form)) ?? "none";
    const { text, asked } = await tryOut(run, { answers: [{ n: 3 }, { n: 5 }, { n: 4 }] });
    const again = "N?\n\nPlease try again. n: Must be even";
    assert.deepEqual([text, asked], ['{"n":4}', ["N?", again, again]]);
    const stubborn = await tryOut(run, { answers: () => ({ n: 3 }) });
    assert.deepEqual([stubborn.text, stubborn.asked.length], ["none", 3]);
  });

  test("a step that returns more than data is named, and its value is not shown", async () => {
    const { isError, text } = await tryOut((_, ctx) =>
      ctx.step("my query", () => ({ parse: () => "inner" }))
    );
    assert.ok(isError && !text.includes("inner"));
    assert.match(text, /^The step "my query" ran, but returned more than plain data/);
  });

  test("a tool that another calls gets its arguments as JSON would carry them", async () => {
    const input = { type: "object", properties: { a: { type: "string" }, at: { type: "string" } } };
    const run = async (_, ctx) =>
      (await ctx.call("raw", { a: undefined, at: new Date(0) })).content[0].text;
    const { text } = await tryOut(run, {}, [openTool("raw", (args) => args, { input })]);
    assert.equal(text, '{"at":"1970-01-01T00:00:00.000Z"}');
  });

  test("sampling, roots and visits work, and a host without sampling is told so", async () => {
    const run = async (_, ctx) =>
      [
        await ctx.sample("hi"),
        (await ctx.roots())[0].uri,
        await ctx.visit("Sign in", "https://example.com/"),
      ].join();
    const host = {
      sample: (prompt) => `re: ${prompt}`,
      roots: [{ uri: "file:///a" }],
      answers: [true],
    };
    assert.equal((await tryOut(run, host)).text, "re: hi,file:///a,true");
    if (era === "2026") await assert.rejects(tryOut(run), { code: -32021 });
    else assert.match((await tryOut(run)).text, /supports sampling/);
  });

  test("tools are not offered to a host's model unless the host takes them", async () => {
    const run = (_, ctx) => ctx.sample("hi", { tools: [] }).catch(({ message }) => message);
    assert.match((await tryOut(run, { sample: () => "asked" })).text, /sampling with tools/);
  });

  test("a called tool may ask, and one that has finished is not called again", async () => {
    const others = [
      openTool("count", async (_, ctx) => String(await ctx.store.update("n", (n = 0) => n + 1))),
      openTool("asks", async (_, ctx) => String(await ctx.confirm("Inner?"))),
    ];
    const { text, asked } = await tryOut(
      async (_, ctx) => {
        const results = [
          await ctx.call("count"),
          await ctx.call("asks"),
          await ctx.call("count"),
          await ctx.call("asks"),
        ];
        return results.map(({ content }) => content[0].text).join();
      },
      { answers: [true, false] },
      others,
    );
    assert.deepEqual([text, asked], ["1,true,2,false", ["Inner?", "Inner?"]]);
  });

  test("resources and prompts ask too", async () => {
    const ask = async (_, ctx) => String(await ctx.confirm("Sure?"));
    await using mcp = await connect([openResource("it://x", ask), openPrompt("it", ask)], {
      era,
      answers: [true, false],
    });
    assert.equal(await mcp.read("it://x"), "true");
    assert.equal((await mcp.prompt("it")).messages[0].content.text, "false");
  });

  test("questions awaited together go out in one round", async () => {
    let passes = 0;
    const { text } = await tryOut(async (_, ctx) => {
      passes++;
      return (await Promise.all(["A?", "B?", "C?"].map(ctx.confirm))).join();
    }, { answers: (message) => message !== "B?" });
    assert.deepEqual([text, passes], ["true,false,true", 2]);
  });

  test("a yes serves one call", async () => {
    await using mcp = await connect([
      openTool("it", async (_, ctx) => String(await ctx.confirm("Sure?"))),
    ], { era, answers: [true] });
    assert.deepEqual([(await mcp.call("it")).text, (await mcp.call("it")).text], ["true", "false"]);
  });
}

Deno.test("a call that never pauses stores nothing", async () => {
  await using mcp = await connect([openTool("it", (_, ctx) => ctx.step("s", () => "done"))]);
  assert.equal((await mcp.call("it")).text, "done");
  assert.deepEqual(await Array.fromAsync(mcp.store.database.list("", "~"), ({ key }) => key), [
    "format",
  ]);
});

Deno.test("the size of one stored value does not limit the sum of a run's requests", async () => {
  const run = async (_, ctx) => {
    for (let i = 0; i < 10; i++) await ctx.sample(String(i).repeat(20_000));
    return "done";
  };
  const options = { sample: () => "ok", limits: { maxValueBytes: 100_000 } };
  await using mcp = await connect([openTool("it", run)], options);
  assert.equal((await mcp.call("it")).text, "done");
});

Deno.test("nor does it limit the sum of the steps before a question", async () => {
  let acts = 0;
  const run = async (_, ctx) => {
    for (let i = 0; i < 5; i++) await ctx.step("page", () => String(acts++).repeat(600_000));
    return String(await ctx.confirm("Go on?"));
  };
  const options = { answers: [true], limits: { maxValueBytes: 2_000_000 } };
  await using mcp = await connect([openTool("it", run)], options);
  assert.deepEqual([(await mcp.call("it")).text, acts], ["true", 5]);
});
