// The table of benchmarks. Its search, order and open row are kept in the address, so that a link shows the same.

const ROWS_AT_ONCE = 50;
const collator = new Intl.Collator(undefined, { numeric: true });
const ORDERS = new Map([
  ["verdict", (a, b) => isQuiet(a) - isQuiet(b) || a.rank - b.rank],
  ["name", (a, b) => collator.compare(a.name, b.name) || collator.compare(a.config, b.config)],
  ["change", (a, b) => (b.ratio ?? 1) - (a.ratio ?? 1)],
  ["value", (a, b) => (b.value ?? 0) - (a.value ?? 0)],
]);

function isQuiet(row) {
  return row.verdict === "unchanged" || row.verdict === "inconclusive";
}

function baselineName(comparison) {
  return comparison.baseline_run ? `run ${comparison.baseline_run}` : comparison.baseline;
}

/** A row's `context` has only what tells it from the others. */
function nameRows(rows) {
  const varies = (key) => rows.some((row) => row[key] !== rows[0][key]);
  const [hasConfigs, hasJobs, hasCells, hasMetrics] = ["config", "job", "cell", "metric"].map(varies);
  rows.forEach((row, rank) => {
    row.rank = rank;
    row.name = row.benchmark + (row.variant ? ` [${row.variant}]` : "");
    row.searchText =
      `${row.name} ${row.config} ${row.job}[${row.cell}] ${row.metric} ${row.verdict ?? ""}`.toLowerCase();
    const words = [hasJobs && row.job, hasCells && row.cell, hasMetrics && metricText(row)].filter(Boolean).join(" · ");
    row.context = () => [hasConfigs && [configLabel(row.config), " "], words];
  });
}

function metricText(row) {
  return row.metric + (row.better === "higher" ? " (higher is better)" : "");
}

/** What all rows have in common. */
function sharedView(rows) {
  const isShared = (key) => rows.every((row) => row[key] === rows[0][key]);
  const [first] = rows;
  const parts = [
    isShared("config") && configLabel(first.config),
    isShared("cell") && first.cell,
    isShared("metric") && metricText(first),
  ].filter(Boolean);
  return (
    parts.length > 0 &&
    el(
      "p.faint",
      "In every row: ",
      parts.map((part, at) => [at > 0 && " · ", part]),
    )
  );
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

function historyFigure(row, caption = "History: the median of each run", level = null) {
  const tracks = row.history ?? [];
  const lines = tracks.map((track) => ({
    label: track.config,
    isConfig: true,
    points: points(track.runs, track.values),
    isLine: true,
  }));
  const changes = tracks.flatMap((track) => track.changes.map((change) => ({ track, ...change })));
  const marks = changes.map(({ track, run }) => ({ x: run, y: track.values[track.runs.indexOf(run)] }));
  const figure = chart(caption, [...lines, { label: "step", points: marks, isMark: true }], {
    xTitle: "Run",
    unit: row.unit,
    x: { isWhole: true },
    guides: level == null ? [] : [{ y: level, colour: "faint", label: `level: ${quantity(level, row.unit)}` }],
  });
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
  const series = sides.map(([label, side]) => ({ label, isConfig: true, points: points(side.rounds, side.values) }));
  const figure = chart("Each launch", series, { xTitle: "Round", unit: row.unit, x: { isWhole: true } });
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
    this.rows = rows;
    this.minEffect = comparison.min_effect;
    this.baseline = baselineName(comparison);
    this.state = linkState();
    const first = rows.toSorted(ORDERS.get("verdict")).slice(0, ROWS_AT_ONCE);
    this.open = Number(this.state.get("open") ?? (first.find((row) => row.explained) ?? leadingRows(first)[0]).rank);
    this.limit = ROWS_AT_ONCE;
    this.body = el("tbody");
    this.axis = el("span.axis");
    this.count = el("span.faint", { role: "status" });
    this.more = el("button", { onclick: () => this.draw(this.limit * 2) }, "Show more");
    this.headings = new Map();
    this.notes = el("div.notes");
  }

  set(key, value) {
    this.state.set(key, value);
    keepInLink({ [key]: value });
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
    const [key, isReversed] = this.order();
    const rows = this.rows.filter((row) => hasWords(row.searchText, this.state.get("q") ?? "")).sort(ORDERS.get(key));
    return isReversed ? rows.reverse() : rows;
  }

  /** Each stands once below the table. Gives the numbers of those that only some rows have. */
  drawNotes(rows) {
    const notes = [...new Set(rows.flatMap((row) => row.notes))];
    const isOfAll = (note) => rows.length > 1 && rows.every((row) => row.notes.includes(note));
    const numbers = new Map(notes.filter((note) => !isOfAll(note)).map((note, at) => [note, at + 1]));
    const line = (note) => el("small", `${numbers.has(note) ? `[${numbers.get(note)}]` : "In every row:"} ${note}`);
    fill(this.notes, notes.map(line));
    return numbers;
  }

  row(row, reach, noteNumbers) {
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
    const button = el("button.plain", { "aria-expanded": false, onclick }, breakable(row.name));
    const rounds = row.rounds_needed && `needs ${row.low == null ? "at least" : "about"} ${row.rounds_needed} rounds`;
    const cause = row.explained?.explanation.causes.find((one) => one.share > 0);
    const within =
      row.verdict === "inconclusive" && row.within <= 1 && row.within && `within ${Math.ceil(100 * row.within)}%`;
    const numbers = row.notes
      .map((note) => noteNumbers.get(note))
      .filter(Boolean)
      .sort(d3.ascending);
    const marks = numbers.length > 0 && el("span", { title: row.notes.join("; ") }, ` [${numbers}]`);
    const advice = [[cause && `cause: ${cause.name}`, rounds || within].filter(Boolean).join("; "), marks];
    const line = el(
      "tr",
      el("td.name", button, el("small", row.context())),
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
    const noteNumbers = this.drawNotes(shown);
    for (const row of shown) this.row(row, reach, noteNumbers);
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
      sharedView(this.rows),
      el("table.benchmarks", el("thead", head), this.body),
      this.notes,
      el("div.controls", this.count, this.more),
    ];
  }
}
