// deno task bench [PATTERN] [--write]. The pattern picks rows by name; --write updates the docs.
import { join } from "node:path";
import { parseArgs } from "node:util";
import { ROOT } from "../test/support/process.ts";
import { findProgram } from "../test/support/programs.ts";
import { CASES, list, SMALL_CALL } from "./cases.ts";
import { toChart } from "./chart.ts";
import { timeHttp } from "./http.ts";
import { timeQuestions } from "./questions.ts";
import { type Figure, ratioText, rounded, type Row, toMarkdown } from "./report.ts";
import { timeStartUp, timeStdio } from "./stdio.ts";

const CHARTED = /^(call, 20 tools|list 500 tools|call with a 3 MB result|a question's round trip)$/;

const { values, positionals: [pattern = ""] } = parseArgs({
  args: Deno.args,
  options: { write: { type: "boolean" } },
  allowPositionals: true,
});
if (!findProgram("wrk") || (values.write && pattern)) {
  console.error("The benchmark needs wrk on the PATH, and --write needs a whole run.");
  Deno.exit(1);
}

const jobs = new Map<string, () => Promise<Row | Figure[]>>();
for (const era of ["2025", "2026"] as const) {
  for (const test of CASES) jobs.set(`HTTP ${era} ${test.name}`, () => timeHttp(test, era));
  jobs.set(`HTTP ${era} question`, () => timeQuestions(era));
}
for (const era of ["2025", "2026"] as const) {
  for (const test of [SMALL_CALL, list(20)]) {
    jobs.set(`stdio ${era} ${test.name}`, () => timeStdio(test, era));
  }
  jobs.set(`stdio ${era} one at a time`, () => timeStdio(SMALL_CALL, era, 1));
}
jobs.set("start-up", timeStartUp);
for (
  const name of [...Deno.readDirSync(join(ROOT, "bench/suites"))].map((file) => file.name).sort()
) {
  jobs.set(`suite ${name}`, async () => await (await import(`./suites/${name}`)).run());
}

const [rows, figures]: [Row[], Figure[]] = [[], []];
for (const [name, job] of jobs) {
  if (!new RegExp(pattern, "i").test(name)) continue;
  try {
    const result = await job();
    if (Array.isArray(result)) figures.push(...result);
    else rows.push(result);
    console.error(
      name,
      Array.isArray(result)
        ? result.map(({ value }) => rounded(value)).join(" ")
        : ratioText(result),
    );
  } catch (error) {
    console.error(name, "failed:", error);
    Deno.exitCode = 1;
  }
}

const markdown = toMarkdown(rows, figures);
console.log(markdown);
if (values.write && !Deno.exitCode) {
  const path = join(ROOT, "docs/performance.md");
  const page = await Deno.readTextFile(path);
  await Deno.writeTextFile(
    path,
    page.replace(
      /(<!-- figures -->).*(<!-- end -->)/s,
      (_, start, end) => [start, markdown, end].join("\n\n"),
    ),
  );
  await Deno.writeTextFile(
    join(ROOT, "docs/images/performance.svg"),
    toChart(rows.filter(({ name }) => CHARTED.test(name))),
  );
}
Deno.exit();
