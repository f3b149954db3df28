// The sections of a run's report.

function reportHeader({ run, answer, comparison }) {
  const warnings =
    run.warnings.length > 0 && el("span.doubt", `! Warnings: ${run.warnings.length}, listed under Background`);
  const where = run.host.hostname && `on ${run.host.hostname}`;
  const took = run.ended_at && run.elapsed != null && `took ${duration(run.elapsed)}`;
  const facts = [`Run ${run.id} of ${run.sweep} (${run.label})`, moment(run.submitted_at), where, took].filter(Boolean);
  const counts = ["regressed", "missing", "inconclusive", "unchanged", "improved"].filter(
    (verdict) => comparison?.counts[verdict],
  );
  return el(
    "header",
    el("p.faint", `${facts.join(" · ")} · `, stateLabel(run.state)),
    el("h1", answer),
    run.alerts.map((alert) =>
      el("p.notice", `Alert ${alert.id} is ${alert.state}, since run ${alert.first_run}: ${alertedText(alert)}.`),
    ),
    el(
      "div.controls",
      counts.map((verdict) => stateLabel(verdict, `${comparison.counts[verdict]} ${verdict}`)),
      warnings,
    ),
  );
}

function leftOutSection({ comparison }) {
  const faults = (comparison?.left_out ?? []).filter((one) => one.is_fault);
  if (!faults.length) return null;
  const item = ({ config, job, cell, benchmark, variant, metric, file, reason }) => {
    const words = [config, job, cell && `[${cell}]`, benchmark || file, variant && `[${variant}]`, metric];
    return el("li", `${words.filter(Boolean).join(" ")}: ${reason}`);
  };
  return section("Left out", el("ul", faults.map(item)));
}

function printedView({ config, lines }, baseline) {
  const text = lines.map((line) => `${line.startsWith("-") ? baseline : config}: ${line.slice(1)}`).join("\n");
  return [
    el("p", `The output of ${config} differs from that of ${baseline}, in every round:`),
    el("pre", { tabindex: 0 }, text),
  ];
}

function answerSection({ comparison }) {
  const { answers = [], printed = [], baseline } = comparison ?? {};
  if (!answers.length && !printed.length) return null;
  const shown = answers.slice(0, 200);
  const rows = shown.map(({ config, job, cell, name, verdict, note }) => [
    stateLabel(verdict),
    name,
    `${config} ${job}${cell && `[${cell}]`}`,
    el("span.wraps", note),
  ]);
  const withLines = [...printed, ...shown.filter((answer) => answer.lines.length > 0)];
  return section(
    "Answers",
    rows.length > 0 && table(["Verdict", "Answer", "Of", "Note"], rows),
    answers.length > shown.length && el("p.faint", `And ${answers.length - shown.length} more, none of them worse.`),
    withLines.map((answer) => printedView(answer, baseline)),
  );
}

function benchmarkSection({ benchmarks, comparison }) {
  if (!benchmarks.length) return null;
  const confidence = `Identical configs raise an alarm in at most ${100 * comparison.error_rate}% of sweeps, and a loss of ${Number((100 * comparison.max_loss).toPrecision(6))}% passes as seldom.`;
  const effect = `A change under ${Number((100 * comparison.min_effect).toPrecision(6))}% counts as none.`;
  const level = `The baseline is each benchmark's level, and the interval allows for its noise over ${comparison.level_runs} earlier runs.`;
  return section(
    "Benchmarks",
    benchmarks[0].verdict && el("p.faint", `${comparison.level_runs > 0 ? level : confidence} ${effect}`),
    comparison.notes.map((note) => el("p.faint", `Note: ${note}.`)),
    new BenchmarkTable(benchmarks, comparison).element(),
  );
}

function differenceSection({ benchmarks, comparison }) {
  const { host, configs } = comparison?.differences ?? {};
  if (!configs?.length || !benchmarks.length) return null;
  const rowsOf = (where, changes) =>
    (changes ?? []).map(({ name, before, after }) => [where, name, before || "none", after || "none"]);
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
      score.config,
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
      el("summary", stateLabel(problem.state), " ", el("b", problem.title), `: ${problem.reason}`),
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

function culpritView(entry) {
  const short = (key) => entry[key].slice(0, 12);
  const title = entry.packages
    ? entry.packages.map(({ name, before, after }) => `${name} ${before || "none"} → ${after || "none"}`).join(", ")
    : entry.suspects > 1
      ? `One of the ${entry.suspects} commits in ${short("commit1")}..${short("commit2")}`
      : `${short("commit2")}: ${entry.subject}`;
  const facts = [
    entry.suspects === 1 && entry.author && `By ${entry.author}, ${entry.commit2_time}`,
    `Confidence ${(100 * entry.confidence).toFixed(1)}%`,
    entry.verified ? "Verified on fresh launches" : "Not verified",
  ];
  const rows = entry.changes.map((change) => [
    change.test,
    percent(change.ratio),
    range(change),
    stateLabel(change.verdict),
  ]);
  return [
    el("h3", title),
    el("p.faint", facts.filter(Boolean).join(" · ")),
    table(["Test", "Change", "Interval", "Verdict"], rows),
  ];
}

function commitView({ points: commits, result, units }, test) {
  const isCulprit = (commit) =>
    result.some((entry) => entry.commit2 === commit.commit && entry.verified && entry.suspects === 1);
  const pointsOf = (some) =>
    some.map((commit) => ({ x: commit.position, y: commit.digest?.[test], subject: commit.subject }));
  const series = [
    { label: test, points: pointsOf(commits), isLine: true },
    { label: "culprit", points: pointsOf(commits.filter(isCulprit)), isMark: true },
  ];
  const rows = commits.map((commit) => [
    String(commit.position),
    el("code", commit.commit.slice(0, 12)),
    [commit.subject, isCulprit(commit) && el("b.bad", " ◇ culprit")],
    commit.digest ? quantity(commit.digest[test], units[test]) || "no value" : "does not build",
  ]);
  return [
    chart("The median at each commit that was measured", series, {
      xTitle: "Commits after the start",
      unit: units[test],
      note: (point) => ` (${point.subject})`,
    }),
    table(["Position", "Commit", "Subject", "Value"], rows),
  ];
}

function bisectionSections({ bisection }) {
  if (!bisection) return null;
  const tests = [
    ...new Set([...bisection.result.map((entry) => entry.changes[0].test), ...Object.keys(bisection.units)]),
  ];
  const commits = el("div", commitView(bisection, tests[0]));
  const onchange = ({ target }) => fill(commits, commitView(bisection, tests[target.selectedIndex]));
  const choice =
    tests.length > 1 &&
    el(
      "label.controls",
      "Test",
      el(
        "select",
        { onchange },
        tests.map((test) => el("option", test)),
      ),
    );
  return [
    el("p.faint", `It took ${bisection.runs} launches and ${bisection.builds} builds.`),
    el(
      "p.notice",
      bisection.unexplained.length > 0 && `Differs at the ends, with no culprit: ${bisection.unexplained.join(", ")}`,
    ),
    bisection.result.length > 0 &&
      section(bisection.outcome === "found" ? "Culprits" : "What is left", bisection.result.map(culpritView)),
    bisection.points.length > 0 && section("Commits", choice, commits),
  ];
}

function meanSection({ comparison }) {
  const rows = (comparison?.summaries ?? []).map((mean) => [
    mean.config,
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
  const worst = data.comparison?.answers[0]?.verdict;
  const areAnswersFirst = worst === "different" || worst === "unstable" || data.comparison?.printed.length > 0;
  const results = [
    bisectionSections,
    ...(areAnswersFirst ? [answerSection] : []),
    raceSections,
    capacitySection,
    targetSection,
    explanationSections,
    meanSection,
    benchmarkSection,
    ...(areAnswersFirst ? [] : [answerSection]),
    leftOutSection,
    curveSection,
    scoreSection,
    differenceSection,
  ];
  const ordered = data.run.state === "failed" ? [problemSection, ...results] : [...results, problemSection];
  return [...ordered, monitorSection, backgroundSection].map((part) => part(data));
}

function showEmbeddedReport() {
  const data = JSON.parse(document.getElementById("data").textContent);
  fill(document.querySelector("main"), reportHeader(data), reportSections(data));
}
