import { KIT } from "./contenders.ts";
import { fastestPeer, ratioText, rounded, type Row } from "./report.ts";

const [WIDTH, LEFT, BAR, PITCH] = [780, 280, 320, 42];

/** An SVG with a pair of bars for each row: the kit, and the fastest peer, on the row's own scale. */
export function toChart(rows: Row[]): string {
  const pairs = rows.map((row, i) => {
    const names = [KIT, fastestPeer(row)];
    const most = Math.max(...names.map((name) => row.rates[name]));
    const top = 44 + i * PITCH;
    const bars = names.map((name, n) => {
      const [width, y] = [Math.round(BAR * row.rates[name] / most), top + n * 16];
      return `<rect x="${LEFT}" y="${y}" width="${width}" height="14" fill="${
        n ? "#a1a1aa" : "#2563eb"
      }"/>` +
        `<text x="${LEFT + width + 6}" y="${y + 11}" font-size="12">${name} ${
          rounded(row.rates[name])
        }</text>`;
    });
    return `<text x="12" y="${top + 20}">${row.group}: ${row.name}</text>${bars.join("")}` +
      `<text x="${WIDTH - 12}" y="${top + 20}" text-anchor="end" font-weight="bold">${
        ratioText(row)
      }</text>`;
  });
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${
      50 + rows.length * PITCH
    }" font-family="sans-serif" font-size="13" fill="#18181b">`,
    '<rect width="100%" height="100%" rx="8" fill="#fff"/>',
    '<text x="12" y="26" font-weight="bold">Requests a second, beside the fastest peer for each row</text>',
    ...pairs,
    "</svg>\n",
  ].join("\n");
}
