// The sections of a run's report.

function reportHeader({ run, answer, comparison }) {
  const warnings =
    run.warnings.length > 0 && el("span.doubt", `! Warnings: ${run.warnings.length}, listed under Background`);
  const where = run.host.hostname && `on ${run.host.hostname}`;
  const took = run.ended_at && run.elapsed != null && `took ${duration(run.elapsed)}`;
  const facts = [`Run ${run.id} of ${run.sweep} (${run.label})`, moment(run.submitted_at), where, took].filter(Boolean);
  // A gain is none if the answers are wrong, so those come first.
  const wrong = comparison?.answers.filter((one) => one.verdict === "different").length;
  const counts = ["regressed", "missing", "improved", "inconclusive", "unchanged"]
    .filter((verdict) => comparison?.counts[verdict])
    .map((verdict) =>
      stateLabel(
        wrong && verdict === "improved" ? "skipped" : verdict,
        `${countText(comparison.counts[verdict])} ${verdict}`,
      ),
    );
  const [first] = answer.split(/(?<=\.) (?=[A-Z0-9])/);
  return el(
    `header.${comparison ? styleOf(comparison.gate.state)[0] : "faint"}`,
    el("h1", breakable(first), el("span", answer.slice(first.length))),
    el(
      "div.controls",
      wrong > 0 && stateLabel("different", `${wrong} different answer${wrong > 1 ? "s" : ""}`),
      counts,
      warnings,
    ),
    el("p.faint", `${facts.join(" · ")} · `, stateLabel(run.state)),
  );
}

function adviceSection({ run, comparison }) {
  const steps = (comparison?.next_steps ?? []).filter(({ command }) => !command.startsWith("sweepctl report"));
  return [
    run.alerts.map((alert) =>
      el(
        "p.notice",
        `Alert ${alert.id} is ${alert.state}, since run ${alert.first_run}: ${alertedText(alert)}.`,
        el("small", alert.news.at(-1)),
      ),
    ),
    steps.map(({ command, does }) => el("p.faint", el("code", command), ` ${does}.`)),
  ];
}

function leftOutSection({ comparison }) {
  const faults = (comparison?.left_out ?? []).filter((one) => one.is_fault);
  if (!faults.length) return null;
  const name = ({ config, job, cell, benchmark, variant, metric, file }) =>
    [config, job, cell && `[${cell}]`, benchmark || file, variant && `[${variant}]`, metric].filter(Boolean).join(" ");
  const item = ([reason, alike]) => {
    if (alike.length === 1) return el("p", `${name(alike[0])}: ${reason}`);
    const summary = el("summary", `${name(alike[0])} and ${alike.length - 1} more: ${reason}`);
    return el(
      "details",
      summary,
      el(
        "ul",
        alike.map((one) => el("li", name(one))),
      ),
    );
  };
  return section("Left out", [...groupsOf(faults, (one) => one.reason)].map(item));
}

function differenceSection({ benchmarks, comparison, run }) {
  const { host, configs } = comparison?.differences ?? {};
  if (!configs?.length || !benchmarks.length) return null;
  const rowsOf = (where, changes) =>
    (changes ?? []).map(({ name, before, after }) => [
      run.configs.includes(where) ? configLabel(where) : where,
      name,
      before || "none",
      after || "none",
    ]);
  const rows = [
    ...configs.flatMap((one) => rowsOf(one.config, [...one.commits, ...one.settings, ...one.packages])),
    ...rowsOf("The host", host),
  ];
  return section(
    comparison.baseline_run ? `What differed from run ${comparison.baseline_run}` : "What differed",
    rows.length
      ? table(["Where", "What", "Baseline", "Now"], rows)
      : el("p", "No package, commit, variable or recorded fact of the host."),
  );
}

function scoreSection({ run }) {
  const rows = Object.entries(run.scores).flatMap(([method, scores]) =>
    scores.map((score) => [
      configLabel(score.config),
      method,
      score.error ?? quantity(score.score, "", 5),
      score.low == null ? "" : `${quantity(score.low, "", 4)} to ${quantity(score.high, "", 4)}`,
      score.coverage,
    ]),
  );
  return rows.length > 0 && section("Scores", table(["Config", "Method", "Score", "Interval", "Benchmarks"], rows));
}

function problemSection({ problems, problems_left_out }) {
  const item = (problem, at) =>
    el(
      "details",
      at === 0 && problem.log ? { open: "" } : {},
      el(
        "summary",
        stateLabel(problem.state),
        " ",
        el("b", problem.title, problem.count > 1 && ` and ${problem.count - 1} more`),
        `: ${problem.reason}`,
      ),
      problem.count > 1 &&
        el(
          "small",
          `This is the log of the first. Alike: ${problem.others.join("; ")}${problem.count > problem.others.length + 1 ? "; and more" : ""}.`,
        ),
      problem.log ? el("pre", { tabindex: 0 }, logText(problem.log)) : el("p.faint", "There is no log."),
    );
  const rest = problems_left_out > 0 && el("p.faint", `And ${problems_left_out} more.`);
  return problems.length > 0 && section("Failed and disturbed tasks", problems.map(item), rest);
}

function monitorCharts({ gpus, host, disturbances }) {
  const line = (label, columns, key) => ({
    label,
    points: points(columns.time ?? [], columns[key] ?? []),
    isLine: true,
  });
  const lines = (key, suffix = "") =>
    Object.entries(gpus).map(([index, columns]) => line(`GPU ${index}${suffix}`, columns, key));
  const over = (unit) => ({ xTitle: "Seconds", unit });
  return [
    el("p.notice", disturbances.length > 0 && `Disturbed: ${disturbances.join("; ")}`),
    el(
      "div.charts",
      chart("GPU clocks", [...lines("graphics_clock", " graphics"), ...lines("memory_clock", " memory")], over("MHz")),
      chart("GPU power", lines("power"), over("W")),
      chart("GPU temperature", lines("temperature"), over("°C")),
      chart("CPU use", [line("All CPUs", host, "cpu")], over("%")),
    ),
  ];
}

function monitorSection(data) {
  const hasCurves = ({ gpus, host }) => Object.keys(gpus).length > 0 || host.cpu?.some((use) => use != null);
  const monitor = data.monitor.filter(hasCurves);
  if (!monitor.length) return null;
  const charts = el("div", monitorCharts(monitor[0]));
  const onchange = ({ target }) => fill(charts, monitorCharts(monitor[target.selectedIndex]));
  const choices = monitor.map((attempt) =>
    el("option", attempt.title + (attempt.disturbances.length ? " (disturbed)" : "")),
  );
  return section(
    "The machine during each task",
    el("label.controls", "Task", el("select", { onchange }, choices)),
    charts,
  );
}

function meanSection({ comparison }) {
  const rows = (comparison?.summaries ?? []).map((mean) => [
    configLabel(mean.config),
    String(mean.benchmarks),
    percent(mean.ratio) + (mean.better === "higher" ? " (higher is better)" : ""),
    range(mean),
    stateLabel(mean.verdict),
  ]);
  return (
    rows.length > 0 && section("Geometric mean", table(["Config", "Benchmarks", "Change", "Interval", "Verdict"], rows))
  );
}

function backgroundSection({ run }) {
  const folded = (title, content) => el("details", el("summary", title), content);
  const packages = run.environments.filter((one) => Object.keys(one.packages).length).slice(0, 100);
  const parts = [
    run.warnings.length > 0 &&
      folded(
        `Warnings (${run.warnings.length})`,
        el(
          "ul",
          run.warnings.map((text) => el("li", text)),
        ),
      ),
    Object.keys(run.host).length > 0 && folded("The host", table(["Fact", "Value"], Object.entries(run.host))),
    ...packages.map((one) =>
      folded(`Packages of ${one.config}`, table(["Package", "Version"], Object.entries(one.packages))),
    ),
  ];
  return parts.some(Boolean) && section("Background", parts);
}

function reportSections(data) {
  document.title = `Run ${data.run.id} of ${data.run.sweep}`;
  const { comparison, run } = data;
  const lone = run.configs.length === 1 ? "" : run.baseline;
  styleConfigs(comparison?.baseline_run ? baselineName(comparison) : lone, run.configs);
  nameRows(data.benchmarks);
  // First, as the rows show what it finds.
  const explanations = explanationSections(data);
  const worst = comparison?.answers[0]?.verdict;
  const areAnswersFirst = worst === "different" || worst === "unstable" || comparison?.printed.length > 0;
  const areTargetsFirst = comparison?.targets[0]?.state !== "met" || comparison.gate.state === "passed";
  const hasFailed = run.state === "failed";
  return [
    hasFailed && problemSection(data),
    bisectionSections(data),
    areAnswersFirst && answerSection(data),
    raceSections(data),
    capacitySection(data),
    areTargetsFirst && targetSection(data),
    leadFigure(data),
    adviceSection(data),
    !areTargetsFirst && targetSection(data),
    explanations,
    metricSections(data),
    meanSection(data),
    !areAnswersFirst && answerSection(data),
    leftOutSection(data),
    scoreSection(data),
    differenceSection(data),
    !hasFailed && problemSection(data),
    monitorSection(data),
    backgroundSection(data),
  ];
}

function showEmbeddedReport() {
  const data = JSON.parse(document.getElementById("data").textContent);
  fill(document.querySelector("main"), reportHeader(data), reportSections(data));
}
