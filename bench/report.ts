import { BARE, CONTENDERS, KIT } from "./contenders.ts";

/** One comparison: requests a second, and perhaps p99 latency in milliseconds, by server. */
export interface Row {
  group: string;
  name: string;
  rates: Record<string, number>;
  p99?: Record<string, number>;
}

/** One measurement of the kit alone. */
export interface Figure {
  name: string;
  value: number;
  unit: string;
  target?: string;
}

export function fastestPeer({ rates }: Row): string {
  const peers = Object.keys(rates).filter((name) => name !== KIT && name !== BARE);
  return peers.reduce((best, name) => rates[name] > rates[best] ? name : best);
}

export function ratioOf(row: Row): number {
  return row.rates[KIT] / row.rates[fastestPeer(row)];
}

export function rounded(value?: number): string {
  return value?.toLocaleString("en", { maximumSignificantDigits: value < 10 ? 2 : 3 }) ?? "";
}

/** Rounded down, so that a row just short of a target does not look as if it met it. */
export function ratioText(row: Row): string {
  const digits = ratioOf(row) < 1 ? 2 : 1;
  return `${(Math.floor(ratioOf(row) * 10 ** digits) / 10 ** digits).toFixed(digits)}×`;
}

/** The results as Markdown: a table for each group of rows, and one for the figures. */
export function toMarkdown(rows: Row[], figures: Figure[]): string {
  const sections = [...Map.groupBy(rows, ({ group }) => group)].map(([group, rows]) => {
    const names = CONTENDERS.map(({ name }) => name).filter((name) => name in rows[0].rates);
    const latency = rows[0].p99 ? ["p99 ms: kit, that peer"] : [];
    const lines = rows.map((row) => [
      row.name,
      ...names.map((name) => rounded(row.rates[name])),
      ratioText(row),
      ...latency.map(() =>
        row.p99 ? [KIT, fastestPeer(row)].map((name) => rounded(row.p99![name])).join(", ") : ""
      ),
    ]);
    return `### ${group}\n\n${
      table(["Requests a second", ...names, "Kit ÷ fastest peer", ...latency], lines)
    }`;
  });
  const ofLimit = rows.filter(({ rates }) => rates[BARE]).map(({ group, rates }) => ({
    name: `a small call on ${group}, as a share of ${BARE} (${rounded(rates[BARE])} a second)`,
    value: 100 * rates[KIT] / rates[BARE],
    unit: "%",
    target: "at least 50",
  }));
  const lines = [...ofLimit, ...figures].map((
    { name, value, unit, target },
  ) => [name, `${rounded(value)} ${unit}`, target ?? ""]);
  if (lines.length > 0) {
    sections.push(`### Other figures\n\n${table(["What", "Measured", "Target"], lines)}`);
  }
  return sections.join("\n\n");
}

function table(head: string[], lines: string[][]): string {
  const widths = head.map((_, i) => Math.max(...[head, ...lines].map((cells) => cells[i].length)));
  const rule = widths.map((width) => "-".repeat(width));
  return [head, rule, ...lines].map((cells) =>
    `| ${cells.map((cell, i) => cell.padEnd(widths[i])).join(" | ")} |`
  ).join("\n");
}
