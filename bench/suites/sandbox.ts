import assert from "node:assert/strict";
import { openSandbox } from "../../test/addons/sandbox/open-sandbox.ts";

const SMALL = "const squares: number[] = [1, 2, 3].map((n) => n * n); console.log(squares.join())";
const LIMIT_MS = 200;

async function timed(act: () => Promise<unknown>): Promise<number> {
  const started = performance.now();
  await act();
  return performance.now() - started;
}

/** The local engine, through a client and a tool in this process. */
export async function run(): Promise<
  { name: string; value: number; unit: string; target?: string }[]
> {
  await using box = await openSandbox();
  async function small(): Promise<void> {
    assert.equal((await box.run(SMALL, { language: "typescript" })).stdout, "1,4,9\n");
  }
  const first = await timed(small);
  const warm: number[] = [];
  for (let i = 0; i < 201; i++) warm.push(await timed(small));

  const late: number[] = [];
  for (const code of ["for (;;);", "Array(2 ** 32 - 1).indexOf(1)", "setInterval(() => {}, 10)"]) {
    const ms = await timed(async () => {
      assert.equal((await box.run(code, { timeoutMs: LIMIT_MS })).exitCode, 124);
    });
    late.push(ms - LIMIT_MS);
  }

  return [
    { name: "sandbox: first run", value: first, unit: "ms" },
    {
      name: "sandbox: warm run, median",
      value: warm.sort((a, b) => a - b)[100],
      unit: "ms",
      target: "at most 15",
    },
    {
      name: "sandbox: reply after the time limit, worst",
      value: Math.max(...late),
      unit: "ms",
      target: "at most 100",
    },
  ];
}
