import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import { connect } from "../../../src/kit/testing.ts";
import { openTool } from "../../support/features.ts";
import { startHttp } from "../../support/process.ts";
import { until } from "../../support/wait.ts";
import { post2026, replyOf } from "../../support/wire.ts";

const capabilities = { elicitation: {} };
const YES = { action: "accept", content: { confirm: true } };
const call = (url, what, rest = {}, name = "confirm") =>
  replyOf(post2026(url, "tools/call", { name, arguments: { what }, ...rest }, { capabilities }));
const answering = ({ requestState, inputRequests }, answer) => ({
  requestState,
  inputResponses: { [Object.keys(inputRequests)[0]]: answer },
});
const textOf = ({ result }) => result.content[0].text;

Deno.test("requestState", async (t) => {
  await using a = await startHttp();
  await using b = await startHttp({ dir: a.dir });

  await t.step(
    "ten replays of one yes, on two instances, act once and get one result",
    async () => {
      const retry = answering((await call(a.url, "ten")).result, YES);
      const replies = await Promise.all(
        Array.from({ length: 10 }, (_, i) => call([a, b][i % 2].url, "ten", retry)),
      );
      assert.deepEqual(replies.map(textOf), Array(10).fill("acted 1"));
      assert.equal(textOf(await call(b.url, "ten", retry)), "acted 1");
    },
  );

  await t.step("the first answer stands", async () => {
    const { result } = await call(a.url, "first");
    assert.equal(textOf(await call(a.url, "first", answering(result, { action: "cancel" }))), "no");
    assert.equal(textOf(await call(a.url, "first", answering(result, YES))), "no");
  });

  await t.step("it is refused for other arguments, another feature, or when altered", async () => {
    const retry = answering((await call(a.url, "mine")).result, YES);
    for (
      const reply of [
        await call(a.url, "other", retry),
        await call(a.url, "mine", retry, "two-questions"),
        await call(a.url, "mine", { ...retry, requestState: `${retry.requestState}x` }),
        await call(a.url, "mine", { ...retry, requestState: 7 }),
      ]
    ) assert.equal(reply.error.code, -32602);
  });

  await t.step("an answer with no state, or a malformed one, is asked for again", async () => {
    const { result } = await call(a.url, "again");
    const { inputResponses } = answering(result, YES);
    assert.deepEqual((await call(a.url, "again", { inputResponses })).result, result);
    assert.deepEqual((await call(a.url, "again", answering(result, "yes"))).result, result);
  });
});

Deno.test("an unanswered question expires, and a caller's live runs are bounded", async () => {
  await using server = await startHttp({
    args: ["--max-question-ms", "1500", "--max-live-runs", "1"],
  });
  const retry = answering((await call(server.url, "old")).result, YES);
  assert.match(textOf(await call(server.url, "new")), /--max-live-runs is 1/);
  await until(async () => (await call(server.url, "new")).result.requestState);
  assert.match((await call(server.url, "old", retry)).error.message, /expired/);
});

Deno.test("each answer of a round gives the time for the next", async () => {
  const run = async (_, ctx) => (await Promise.all(["A?", "B?"].map(ctx.confirm))).join();
  const answers = (message) => delay(message === "A?" ? 1500 : 3300, true);
  const limits = { maxQuestionMs: 3000, maxCallMs: 6000 };
  await using mcp = await connect([openTool("it", run)], { era: "2025", answers, limits });
  assert.equal((await mcp.call("it")).text, "true,true");
});
