// Charts. Series differ in their points and dashes as well as their colour.

const SERIES_COLOURS = ["accent", "faint", "doubt", "good"];
const POINT_STYLES = ["circle", "triangle", "rect", "rectRot", "star", "cross", "crossRot", "dash"];

function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

function seriesColour(at) {
  return SERIES_COLOURS[at % SERIES_COLOURS.length];
}

function points(xs, ys) {
  return xs.map((x, at) => ({ x, y: ys[at] }));
}

function dataset(series, at) {
  const paint = () => colour(series.isMark ? (series.colour ?? "bad") : seriesColour(at));
  return {
    label: series.label,
    data: series.points,
    clip: false,
    showLine: Boolean(series.isLine),
    borderColor: paint,
    backgroundColor: series.isMark ? "transparent" : paint,
    borderWidth: series.isMark ? 2 : 1.5,
    borderDash: at ? [2 + 2 * at, 3] : [],
    pointStyle: series.isMark ? (series.shape ?? "rectRot") : POINT_STYLES[at % POINT_STYLES.length],
    pointHitRadius: 6,
    pointRadius: series.isMark ? 10 : series.points.length > 60 ? (series.isLine ? 1 : 2) : 4,
  };
}

/** Draws the `low` and `high` of each point that has them, and its `left` and `right`. */
const INTERVAL_BARS = {
  id: "intervalBars",
  beforeDatasetDraw({ ctx, scales: { x, y }, data }, { index }) {
    const { data: points, borderColor } = data.datasets[index];
    ctx.save();
    ctx.strokeStyle = borderColor();
    ctx.globalAlpha = points.length > 60 ? 0.3 : 0.7;
    ctx.beginPath();
    const bar = (x1, y1, x2, y2) => {
      ctx.moveTo(x.getPixelForValue(x1), y.getPixelForValue(y1));
      ctx.lineTo(x.getPixelForValue(x2), y.getPixelForValue(y2));
    };
    for (const point of points) {
      if (point.low != null) bar(point.x, point.low, point.x, point.high);
      if (point.left != null) bar(point.left, point.y, point.right, point.y);
    }
    ctx.stroke();
    ctx.restore();
  },
};

/** Draws labelled lines across a chart. Each has a `y`, or an `x` and perhaps a band from `low` to `high`. */
function guideLines(guides) {
  const beforeDatasetsDraw = ({ ctx, scales, chartArea: { left, right, top, bottom } }) => {
    const across = (value) => Math.min(right, Math.max(left, scales.x.getPixelForValue(value)));
    ctx.save();
    ctx.font = "12px system-ui, sans-serif";
    for (const [at, guide] of guides.entries()) {
      ctx.fillStyle = colour(guide.colour);
      if (guide.y != null) {
        const y = scales.y.getPixelForValue(guide.y);
        ctx.fillRect(left, y - 0.75, right - left, 1.5);
        ctx.textAlign = "right";
        ctx.fillText(guide.label, right - 4, y + 15);
        continue;
      }
      const x = across(guide.x);
      ctx.globalAlpha = 0.15;
      if (guide.low != null) ctx.fillRect(across(guide.low), top, across(guide.high) - across(guide.low), bottom - top);
      ctx.globalAlpha = 1;
      ctx.fillRect(x - 0.75, top, 1.5, bottom - top);
      const isLeft = x > (left + right) / 2;
      ctx.textAlign = isLeft ? "right" : "left";
      const xs = guides.filter((one) => one.x != null).map((one) => across(one.x));
      const near = xs.filter((other) => Math.abs(other - x) < 90);
      ctx.fillText(guide.label, isLeft ? Math.min(...near) - 5 : Math.max(...near) + 5, top + 14 * at);
    }
    ctx.restore();
  };
  return { id: "guideLines", beforeDatasetsDraw };
}

/** At least 4% high, so that steady values look steady, and with room for the intervals. */
function leastRange(series) {
  const first = series[0].points.find((point) => point.y != null).y;
  const ends = series.flatMap((one) =>
    one.points.flatMap((point) => (point.low == null ? [] : [point.low, point.high])),
  );
  return {
    suggestedMin: Math.min(first - Math.abs(first) / 50, ...ends),
    suggestedMax: Math.max(first + Math.abs(first) / 50, ...ends),
  };
}

/** `series` have `label` and `points`, and perhaps `isLine` or `isMark`. `note` adds to a point's tooltip.
 * `x` and `y` add to the axes' options, and `x.ticks` to those of its ticks. `guides` are for guideLines(). */
function chart(caption, series, { xTitle, unit, note, onPick, x = {}, y = {}, guides = [] }) {
  // A series keeps its colour where an earlier one has nothing to show.
  const hasValue = (one) => one.points.some((point) => point.y != null);
  const shown = series.filter(hasValue);
  const datasets = series.map(dataset).filter((_, at) => hasValue(series[at]));
  if (!shown.length) return null;
  const canvas = el("canvas", { role: "img", "aria-label": caption });
  const faint = () => colour("faint");
  const axis = (ticks) => ({ grid: { color: () => colour("line") }, ticks: { color: faint, ...ticks } });
  const options = {
    animation: false,
    onClick: (_, [hit]) => hit && onPick?.(datasets[hit.datasetIndex].data[hit.index]),
    maintainAspectRatio: false,
    scales: {
      x: {
        bounds: "data",
        offset: true,
        ...x,
        ...axis({ precision: 0, includeBounds: false, ...x.ticks }),
        title: { display: true, text: xTitle, color: faint },
      },
      y: { ...axis({ maxTicksLimit: 6, callback: (value) => quantity(value, unit, 5) }), ...leastRange(shown), ...y },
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
    if (canvas.isConnected)
      new Chart(canvas, { type: "scatter", data: { datasets }, options, plugins: [INTERVAL_BARS, guideLines(guides)] });
  });
  return el("figure", el("figcaption", caption), el("div.canvas", canvas));
}

matchMedia("(prefers-color-scheme: dark)").onchange = () => {
  for (const drawn of Object.values(Chart.instances)) drawn.update();
};
