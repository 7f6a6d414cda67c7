// A dataset's spend against its cap, as steps over time.
import { percent, svg } from "./dom.js";

const HEIGHT = 230;
const MARGIN = { left: 44, right: 12, top: 22, bottom: 26 };
const MINUTE = 60_000;
const DAY = 24 * 60 * MINUTE;

function timeLabel(time, span) {
  const date = new Date(time);
  if (span > 4 * DAY) return date.toLocaleDateString([], { month: "short", day: "numeric" });
  if (span > DAY / 2) return date.toLocaleString([], { weekday: "short", hour: "numeric" });
  return date.toLocaleTimeString([], { timeStyle: span > 5 * MINUTE ? "short" : "medium" });
}

export function chart(dataset, now, width) {
  const start = dataset.spending[0]?.[0] ?? now;
  const span = Math.max(now - start, dataset.spending.at(-1)?.[0] - start || 0, 5000);
  const right = width - MARGIN.right;
  const x = (time) => MARGIN.left + ((time - start) / span) * (right - MARGIN.left);
  const y = (share) => MARGIN.top + (1 - Math.min(share, 1)) * (HEIGHT - MARGIN.top - MARGIN.bottom);

  const steps = dataset.spending.map(([time, share]) => `H${x(time)}V${y(share)}`).join("");
  const line = `M${MARGIN.left},${y(0)}${steps}H${right}V${y(dataset.spent.share)}`;
  const levels = [0, 0.25, 0.5, 0.75, 1].flatMap((share) => [
    svg("path", { class: share === 1 ? "cap" : "grid", d: `M${MARGIN.left},${y(share)}H${right}` }),
    svg("text", { x: MARGIN.left - 8, y: y(share) + 4, "text-anchor": "end" }, percent(share)),
  ]);
  const times = (width < 520 ? [0, 1] : [0, 0.25, 0.5, 0.75, 1]).map((part) => {
    const time = start + part * span;
    const anchor = { 0: "start", 1: "end" }[part] ?? "middle";
    return svg("text", { x: x(time), y: HEIGHT - 6, "text-anchor": anchor }, timeLabel(time, span));
  });
  const label = `${percent(dataset.spent.share)} of the cap is spent`;
  return svg(
    "svg",
    { viewBox: `0 0 ${width} ${HEIGHT}`, role: "img", "aria-label": label },
    ...levels,
    ...times,
    svg("text", { class: "cap", x: right, y: y(1) - 8, "text-anchor": "end" }, `cap, ε = ${dataset.epsilon}`),
    svg("path", { class: "area", d: `${line}V${y(0)}Z` }),
    svg("path", { class: "line", d: line }),
    svg("circle", { cx: right, cy: y(dataset.spent.share), r: 4 }),
  );
}
