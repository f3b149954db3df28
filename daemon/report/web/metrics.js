// The curves and the table of benchmarks, for the main metrics or for one that the reader chooses.

function benchmarkSection({ benchmarks }, comparison) {
  if (!benchmarks.length) return null;
  const share = (fraction) => `${Number((100 * fraction).toPrecision(6))}%`;
  const promise = `At most ${share(comparison.error_rate)} of runs fail identical configs, or pass a loss of ${share(comparison.max_loss)}.`;
  const level = `The baseline is each benchmark's level, and the interval allows for its noise over ${comparison.level_runs} earlier runs.`;
  const method = `A change under ${share(comparison.min_effect)} counts as none. ${comparison.level_runs > 0 ? level : promise}`;
  return section(
    "Benchmarks",
    new BenchmarkTable(benchmarks, comparison).element(),
    comparison.notes.map((note) => el("p.faint", `Note: ${note}.`)),
    benchmarks[0].verdict && el("p.faint", method),
  );
}

/** Nothing if the page does not hold it, and cannot ask for it. */
async function partOfMetric(data, metric) {
  const isOfIt = (one) => one.metric === metric;
  if (Object.hasOwn(data.other_metrics, metric)) return data.other_metrics[metric];
  if (data.benchmarks.some(isOfIt))
    return { benchmarks: data.benchmarks.filter(isOfIt), curves: data.curves.filter(isOfIt), isOfGate: true };
  return await data.fetchMetric?.(metric);
}

function absentMetricView({ run }, metric) {
  const command = `sweepctl report ${run.id} --metric '${metric.replaceAll("'", "'\\''")}' -o report.html`;
  return el(
    "p.notice",
    "This run is too large for one page to hold every metric. ",
    el("code", command),
    " shows this one.",
  );
}

function chosenMetricView(data, part) {
  if (part.isOfGate) return [curveSection(part), benchmarkSection(part, data.comparison)];
  nameRows(part.benchmarks);
  return [
    el("p.faint", "This metric is no part of the gate."),
    curveSection(part),
    benchmarkSection(part, { ...data.comparison, level_runs: 0, notes: [] }),
  ];
}

function metricSections(data) {
  if (!data.benchmarks.length) return null;
  const view = el("div");
  const select = el(
    "select",
    el("option", { value: "" }, data.asked_metrics.join(", ") || "The main ones"),
    data.metrics.map((metric) => el("option", { value: metric }, metric)),
  );
  const draw = async () => {
    const metric = select.value;
    if (!metric) return fill(view, curveSection(data), benchmarkSection(data, data.comparison));
    const part = await partOfMetric(data, metric).catch((error) => ({ error }));
    if (select.value !== metric) return;
    if (part?.error) return fill(view, el("p.notice", { role: "alert" }, part.error.message));
    fill(view, part ? chosenMetricView(data, part) : absentMetricView(data, metric));
  };
  select.value = data.metrics.includes(linkState().get("metric")) ? linkState().get("metric") : "";
  select.onchange = () => {
    keepInLink({ metric: select.value, open: "" });
    draw();
  };
  draw();
  return [data.metrics.length > 1 && el("label.controls.metrics", "Metric", select), view];
}
