// Charts. Series differ in their points and dashes as well as their colour.

const SERIES_COLOURS = ["accent", "faint", "doubt", "good"];
const POINT_STYLES = ["circle", "triangle", "rect", "rectRot", "star", "cross", "crossRot", "dash"];

function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

function points(xs, ys) {
  return xs.map((x, at) => ({ x, y: ys[at] }));
}

function dataset(series, at) {
  const paint = () => colour(series.isMark ? "bad" : SERIES_COLOURS[at % SERIES_COLOURS.length]);
  return {
    label: series.label,
    data: series.points,
    showLine: Boolean(series.isLine),
    borderColor: paint,
    backgroundColor: series.isMark ? "transparent" : paint,
    borderWidth: series.isMark ? 2 : 1.5,
    borderDash: at ? [2 + 2 * at, 3] : [],
    pointStyle: series.isMark ? "rectRot" : POINT_STYLES[at % POINT_STYLES.length],
    pointRadius: series.isMark ? 10 : series.points.length > 60 ? 1 : 4,
  };
}

/** At least 4% high, so that steady values look steady. */
function leastRange(series) {
  const first = series[0].points.find((point) => point.y != null).y;
  return { suggestedMin: first - Math.abs(first) / 50, suggestedMax: first + Math.abs(first) / 50 };
}

/** `series` have `label` and `points`, and perhaps `isLine` or `isMark`. `note` adds to a point's tooltip. */
function chart(caption, series, { xTitle, unit, note }) {
  const shown = series.filter((one) => one.points.some((point) => point.y != null));
  if (!shown.length) return null;
  const canvas = el("canvas", { role: "img", "aria-label": caption });
  const faint = () => colour("faint");
  const axis = (ticks) => ({ grid: { color: () => colour("line") }, ticks: { color: faint, ...ticks } });
  const options = {
    animation: false,
    maintainAspectRatio: false,
    scales: {
      x: {
        ...axis({ precision: 0, includeBounds: false }),
        bounds: "data",
        offset: true,
        title: { display: true, text: xTitle, color: faint },
      },
      y: { ...axis({ maxTicksLimit: 6, callback: (value) => quantity(value, unit, 5) }), ...leastRange(shown) },
    },
    plugins: {
      legend: { labels: { usePointStyle: true, boxWidth: 8, boxHeight: 8, color: faint } },
      tooltip: {
        callbacks: { label: ({ raw, dataset }) => `${dataset.label}: ${quantity(raw.y, unit, 5)}${note?.(raw) ?? ""}` },
      },
    },
  };
  // Once it is in the page, and has a size.
  queueMicrotask(() => {
    for (const old of Object.values(Chart.instances)) if (!old.canvas.isConnected) old.destroy();
    if (canvas.isConnected) new Chart(canvas, { type: "scatter", data: { datasets: shown.map(dataset) }, options });
  });
  return el("figure", el("figcaption", caption), el("div.canvas", canvas));
}

matchMedia("(prefers-color-scheme: dark)").onchange = () => {
  for (const drawn of Object.values(Chart.instances)) drawn.update();
};
