// The table of benchmarks. Its search, order and open row are kept in the address, so that a link shows the same.

const ROWS_AT_ONCE = 50;
const collator = new Intl.Collator(undefined, { numeric: true });
const ORDERS = new Map([
  ["verdict", (a, b) => a.rank - b.rank],
  ["name", (a, b) => collator.compare(a.name, b.name) || collator.compare(a.config, b.config)],
  ["change", (a, b) => (b.ratio ?? 1) - (a.ratio ?? 1)],
  ["value", (a, b) => (b.value ?? 0) - (a.value ?? 0)],
]);

function nameRows(rows) {
  const hasJobs = rows.some((row) => row.job !== rows[0].job || row.cell !== rows[0].cell);
  rows.forEach((row, rank) => {
    row.rank = rank;
    row.name = row.benchmark + (row.variant ? ` [${row.variant}]` : "");
    const job = hasJobs && row.job + (row.cell ? `[${row.cell}]` : "");
    const metric = row.metric + (row.better === "higher" ? " (higher is better)" : "");
    row.context = [row.config, job, metric].filter(Boolean).join(" · ");
    row.searchText = `${row.name} ${row.context} ${row.verdict ?? ""}`.toLowerCase();
  });
}

/** On a logarithmic scale that reaches `reach` each way. The band is what counts as no change. */
function intervalPlot(row, reach, minEffect) {
  if (row.ratio == null) return null;
  const place = (ratio) => 50 + 48 * Math.max(-1, Math.min(1, Math.log(ratio) / reach));
  const stretch = (kind, low, high) =>
    el(`span.${kind}`, { style: `left:${place(low)}%;width:${place(high) - place(low)}%` });
  return el(
    `div.interval.${styleOf(row.verdict)[0]}`,
    { "aria-hidden": "true" },
    stretch("band", 1 / (1 + minEffect), 1 + minEffect),
    el("span.zero"),
    row.low != null && stretch("bar", row.low, row.high ?? Infinity),
    el("span.dot", { style: `left:${place(row.ratio)}%` }),
  );
}

function historyFigure(row) {
  const tracks = row.history ?? [];
  const lines = tracks.map((track) => ({
    label: track.config,
    points: points(track.runs, track.values),
    isLine: true,
  }));
  const changes = tracks.flatMap((track) => track.changes.map((change) => ({ track, ...change })));
  const marks = changes.map(({ track, run }) => ({ x: run, y: track.values[track.runs.indexOf(run)] }));
  const figure = chart(
    "History: the median of each run",
    [...lines, { label: "change point", points: marks, isMark: true }],
    { xTitle: "Run", unit: row.unit },
  );
  for (const change of changes) {
    const host = change.host_changed
      ? `; the host changed too (${change.host_changes.map((one) => one.name).join(", ")})`
      : "";
    const what = change.verdict === "missing" ? "began to fail" : percent(change.ratio);
    figure.append(el("small", `${change.track.config}: ${what} at run ${change.run}${host}`));
  }
  return figure;
}

function rowDetail(row, baseline) {
  const sides = [
    [row.config, row.after],
    [baseline, row.before],
  ].filter(([, side]) => side?.values.length);
  const series = sides.map(([label, side]) => ({ label, points: points(side.rounds, side.values) }));
  const figure = chart("Each launch", series, { xTitle: "Round", unit: row.unit });
  for (const [label, side] of sides) {
    figure.append(el("small", `${label}: ${side.values.map((value) => quantity(value, row.unit, 4)).join(", ")}`));
  }
  return el(
    "tr.detail",
    el(
      "td",
      { colspan: 6 },
      row.explained && causesOf(row.explained),
      el("div.charts", figure ?? "No launch gave a value.", historyFigure(row)),
    ),
  );
}

function saveAsCsv(rows) {
  const keys = [
    "config",
    "job",
    "cell",
    "benchmark",
    "variant",
    "metric",
    "unit",
    "baseline_value",
    "value",
    "ratio",
    "low",
    "high",
    "verdict",
  ];
  const lines = [keys, ...rows.map((row) => keys.map((key) => csvCell(row[key])))].map(
    (cells) => `${cells.join(",")}\r\n`,
  );
  el("a", {
    href: URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" })),
    download: "benchmarks.csv",
  }).click();
}

class BenchmarkTable {
  constructor(rows, comparison) {
    nameRows(rows);
    this.rows = rows;
    this.minEffect = comparison.min_effect;
    this.baseline = comparison.baseline_run ? `run ${comparison.baseline_run}` : comparison.baseline;
    this.state = new URLSearchParams(location.hash.slice(1));
    this.open = Number(this.state.get("open") ?? rows.find((row) => row.explained)?.rank ?? 0);
    this.limit = ROWS_AT_ONCE;
    this.body = el("tbody");
    this.axis = el("span.axis");
    this.count = el("span.faint", { role: "status" });
    this.more = el("button", { onclick: () => this.draw(this.limit * 2) }, "Show more");
    this.headings = new Map();
  }

  set(key, value) {
    this.state.set(key, value);
    history.replaceState(null, "", `#${this.state}`);
  }

  order() {
    const asked = this.state.get("sort") ?? "";
    const key = asked.replace("-", "");
    return ORDERS.has(key) ? [key, asked.startsWith("-")] : ["verdict", false];
  }

  heading(kind, key, text) {
    const onclick = () => {
      const [current, isReversed] = this.order();
      this.set("sort", current === key && !isReversed ? `-${key}` : key);
      this.draw(ROWS_AT_ONCE);
    };
    this.headings.set(
      key,
      el(`th.${kind}`, { scope: "col" }, el("button.plain", { onclick }, text, el("span", { "aria-hidden": "true" }))),
    );
    return this.headings.get(key);
  }

  matching() {
    const words = (this.state.get("q") ?? "").toLowerCase().split(/\s+/);
    const [key, isReversed] = this.order();
    const rows = this.rows.filter((row) => words.every((word) => row.searchText.includes(word))).sort(ORDERS.get(key));
    return isReversed ? rows.reverse() : rows;
  }

  row(row, reach) {
    let detail = null;
    const toggle = () => {
      detail?.remove();
      detail = detail ? null : rowDetail(row, this.baseline);
      if (detail) line.after(detail);
      button.setAttribute("aria-expanded", Boolean(detail));
    };
    const onclick = () => {
      toggle();
      this.open = detail ? row.rank : -1;
      this.set("open", this.open);
    };
    const button = el("button.plain", { "aria-expanded": false, onclick }, row.name);
    const rounds = row.rounds_needed && `needs ${row.low == null ? "at least" : "about"} ${row.rounds_needed} rounds`;
    const cause = row.explained?.explanation.causes.find((one) => one.share > 0);
    const advice = [cause && `cause: ${cause.name}`, rounds, row.note].filter(Boolean).join("; ");
    const line = el(
      "tr",
      el("td.name", button, el("small", row.context)),
      el("td.figure", { "data-label": row.verdict ? "Baseline" : "" }, quantity(row.baseline_value, row.unit)),
      el("td.figure", { "data-label": "Value" }, quantity(row.value, row.unit)),
      el("td.ratio", intervalPlot(row, reach, this.minEffect)),
      el("td.change", shownChange(row), el("small", range(row))),
      el("td.verdict", row.verdict && stateLabel(row.verdict), el("small", advice)),
    );
    this.body.append(line);
    if (row.rank === this.open) toggle();
  }

  draw(limit) {
    const rows = this.matching();
    const isLinked = (row) => row.rank === this.open && this.state.has("open");
    const shown = rows.slice(0, limit);
    if (!this.body.firstChild) shown.unshift(...rows.slice(limit).filter(isLinked));
    const sizes = shown
      .flatMap((row) => [row.ratio, row.low, row.high])
      .filter(Boolean)
      .map((ratio) => Math.abs(Math.log(ratio)));
    const reach = Math.min(
      Math.log(100),
      sizes.reduce((a, b) => Math.max(a, b), 0.02 + this.minEffect),
    );
    this.limit = limit;
    fill(
      this.axis,
      sizes.length > 0 &&
        [percent(Math.exp(-reach)), "no change", percent(Math.exp(reach))].map((text) => el("span", text)),
    );
    fill(this.body);
    for (const row of shown) this.row(row, reach);
    fill(this.count, `${shown.length} of ${rows.length} shown`);
    this.more.hidden = shown.length === rows.length;
    const [current, isReversed] = this.order();
    for (const [key, heading] of this.headings) {
      const isAscending = (key === "name") !== isReversed;
      heading.setAttribute("aria-sort", key !== current ? "none" : isAscending ? "ascending" : "descending");
      fill(heading.querySelector("span"), key !== current ? " ↕" : isAscending ? " ↑" : " ↓");
    }
  }

  element() {
    const oninput = ({ target }) => {
      this.set("q", target.value);
      this.draw(ROWS_AT_ONCE);
    };
    const label = "Search by name, config or verdict";
    const search = el("input", {
      type: "search",
      placeholder: label,
      "aria-label": label,
      value: this.state.get("q") ?? "",
      oninput,
    });
    const head = el(
      "tr",
      this.heading("name", "name", "Benchmark"),
      el("th.figure", { scope: "col" }, "Baseline"),
      this.heading("figure", "value", "Value"),
      el("th.ratio", { scope: "col", "aria-label": "Interval" }, this.axis),
      this.heading("change", "change", "Change"),
      this.heading("verdict", "verdict", "Verdict"),
    );
    this.draw(ROWS_AT_ONCE);
    return [
      el("div.controls", search, el("button", { onclick: () => saveAsCsv(this.matching()) }, "Save as CSV")),
      el("table.benchmarks", el("thead", head), this.body),
      el("div.controls", this.count, this.more),
    ];
  }
}
