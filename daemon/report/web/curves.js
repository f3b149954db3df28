// Metrics along a numeric key, and latency against throughput.
const CURVES_AT_ONCE = 4;

function placeText(place) {
  return place == null ? "inf" : place.toLocaleString("en-US", { notation: place >= 1e6 ? "compact" : "standard" });
}

/** An unlimited load stands one step beyond the others. */
function placeAxis(places) {
  const finite = places.filter((place) => place != null);
  const middle = finite[Math.floor(finite.length / 2)];
  const isLogarithmic = finite.length > 2 && isWide(finite, 8) && middle < finite.at(-1) / 3;
  const beyond = isLogarithmic ? finite.at(-1) * 2 : finite.at(-1) + ((finite.at(-1) - finite[0]) / finite.length || 1);
  const xs = places.map((place) => place ?? beyond);
  return { xs, axis: { isLogarithmic, ticks: xs, text: (value) => placeText(places[xs.indexOf(value)]) } };
}

function curvePoints({ places }, line, xs) {
  return xs.map((x, at) => ({ x, y: line.medians[at], low: line.lows[at], high: line.highs[at], place: places[at] }));
}

function failureNotes({ key, places, lines }) {
  return lines.flatMap((line) =>
    [true, false].map((isWhole) => {
      const failed = places.filter((_, at) => line.failed[at] > 0 && (line.medians[at] == null) === isWhole);
      const list = failed.slice(0, 10).map(placeText).join(", ") + (failed.length > 10 ? " and more" : "");
      const what = isWhole ? "gave no value" : "failed in some launches";
      return failed.length > 0 && el("small", el("span.bad", `✕ ${line.config} ${what} at ${key} ${list}`));
    }),
  );
}

function withFailures(figure, curve) {
  figure?.append(...failureNotes(curve).filter(Boolean));
  return figure;
}

function curveFigure(curve) {
  const { xs, axis } = placeAxis(curve.places);
  const series = curve.lines.map((line) => ({
    label: line.config,
    isConfig: true,
    points: curvePoints(curve, line, xs),
    isLine: true,
  }));
  const direction = curve.better === "unknown" ? "" : ` (${curve.better} is better)`;
  const note = (point) => ` at ${curve.key} ${placeText(point.place)}`;
  const options = { xTitle: curve.key, unit: curve.unit, x: axis, note };
  return withFailures(chart(`${curve.title}: ${curve.metric}${direction}`, series, options), curve);
}

function tradeOffFigure(rate, latency) {
  const series = latency.lines.map((line, config) => {
    const { medians, lows, highs } = rate.lines[config];
    const all = curvePoints(latency, line, medians).map((point, at) => ({
      ...point,
      left: lows[at],
      right: highs[at],
      text: placeText(point.place),
    }));
    return { label: line.config, isConfig: true, points: all.filter((point) => point.x != null), isLine: true };
  });
  const ends = series.flatMap((one) => one.points.flatMap((point) => [point.left, point.right]));
  const options = {
    xTitle: `${rate.metric} (${rate.unit})`,
    unit: latency.unit,
    x: { isLogarithmic: isWide(ends), text: (value) => quantity(value) },
    note: (point) => ` and ${quantity(point.x, rate.unit)} at ${latency.key} ${placeText(point.place)}`,
  };
  const caption = `${latency.title}: ${latency.metric} against throughput, labelled with ${latency.key}`;
  return withFailures(chart(caption, series, options), latency);
}

/** Each has a `text` to search, and can `draw` itself. */
function curveViews(curves) {
  const isBeside = (a, b) => a.title === b.title && a.key === b.key && String(a.places) === String(b.places);
  const isLatency = ({ unit, metric }) => unit === "s" && /latency|ttft|tpot|itl|token|response|^p\d+/i.test(metric);
  const rates = curves.filter(({ unit, better }) => better === "higher" && /\/s(ec)?$|^[qr]ps$/i.test(unit));
  const textOf = (curve, more = "") => `${curve.title} ${curve.metric} ${curve.key} ${more}`.toLowerCase();
  const tradeOffs = curves.filter(isLatency).flatMap((latency) => {
    const rate = rates.find((one) => isBeside(one, latency));
    return rate ? [{ text: textOf(latency, "against throughput"), draw: () => tradeOffFigure(rate, latency) }] : [];
  });
  return [...tradeOffs, ...curves.map((curve) => ({ text: textOf(curve), draw: () => curveFigure(curve) }))];
}

/** Those of the rows that have changed come first. */
function curveSection({ curves, curves_left_out, benchmarks }) {
  if (!curves.length) return null;
  const changed = benchmarks.filter((row) => row.verdict && !isQuiet(row));
  const hasChanged = (curve) =>
    changed.some((row) => row.metric === curve.metric && curve.title.includes(row.benchmark));
  const views = curveViews(curves.toSorted((a, b) => hasChanged(b) - hasChanged(a)));
  const label = "Search the curves";
  const search = el("input", { type: "search", placeholder: label, "aria-label": label });
  const charts = el("div.charts.curves");
  const more = el("button", "Show more curves");
  const draw = (limit) => {
    const matching = views.filter((view) => hasWords(view.text, search.value));
    fill(
      charts,
      matching.slice(0, limit).map((view) => view.draw()),
    );
    more.hidden = matching.length <= limit;
    more.onclick = () => draw(limit * 2);
  };
  search.oninput = () => draw(CURVES_AT_ONCE);
  draw(CURVES_AT_ONCE);
  return section(
    "Curves",
    charts,
    el("p.faint", "A point is a median. Its bar is a 95% interval, or with under six launches their range."),
    el(
      "div.controls",
      views.length > CURVES_AT_ONCE && search,
      more,
      curves_left_out > 0 && el("span.faint", `${curves_left_out} more are left out.`),
    ),
  );
}
