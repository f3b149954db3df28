// The dashboard's list of sweeps, and each sweep's page.
const RUNS_LISTED = 15;

function day(time) {
  return new Date(time).toLocaleDateString(undefined, { dateStyle: "medium" });
}

function changeList(changes) {
  return changes.map(({ name, before, after }) => `${name} ${before || "none"} → ${after || "none"}`).join(", ");
}

/** At least 5% from bottom to top, so that quiet noise looks flat. */
function trendView(trend) {
  if (trend.length < 2) return el("span.faint", "Too few runs");
  const least = Math.min(...trend);
  const span = Math.max(Math.max(...trend) - least, 0.05 * least);
  const bars = trend.map((value) => el("span", { style: `height:${15 + (85 * (value - least)) / span}%` }));
  const change = trend.at(-1) / trend[0];
  const text = Math.abs(Math.log(change)) < 0.005 ? "No change" : lossText(change);
  return [el("div.trend", { "aria-hidden": "true" }, bars), el("small", `${text} over ${trend.length} runs`)];
}

function sweepsView(cards, filter) {
  const cells = (latest, found, at) => {
    const { directory, alerts, trend, kind } = cards[at];
    return [
      [
        el("a", { href: `/sweeps/${latest.id}` }, latest.sweep),
        kind && el("small", kind),
        el("small", `${latest.user} · ${directory || "imported"}`),
      ],
      found,
      [runLink(latest.id), " ", stateLabel(latest.state), el("small", moment(latest.submitted_at))],
      alerts.length
        ? [stateLabel("regressed", `${alerts.length} open`), el("small", alertedText(alerts.at(-1)))]
        : el("span.faint", "None"),
      trendView(trend),
    ];
  };
  const headings = ["Sweep", "Found", "Latest run", "Alerts", "Trend"];
  return (
    cards.length > 0 &&
    section(
      "Sweeps",
      filter.filteredTable(
        headings,
        cards.map((card) => card.latest),
        cells,
      ),
    )
  );
}

/** It leads to the forge where that is known, and else to the run that measured it. */
function commitLink({ commit_link_prefix }, commit, run) {
  if (!commit) return "";
  const href = commit_link_prefix ? commit_link_prefix + encodeURIComponent(commit) : `/runs/${run}`;
  return el("a", { href }, el("code", commit.slice(0, 12)));
}

function alertsSection(page, choose) {
  const { alerts, alerted } = page;
  const rows = alerts
    .toReversed()
    .map((alert) => [
      [`Alert ${alert.id}`, el("small", [alert.config, alert.branch].filter(Boolean).join(" · "))],
      stateLabel(alert.state),
      [runLink(alert.first_run), el("small", day(alert.since))],
      [
        el("button.plain.link", { onclick: () => choose(alerted[alert.id][0]) }, alertedText(alert)),
        alert.news.map((line) => el("small", line)),
        alert.following_up && el("small", runLink(alert.follow_ups.at(-1)), " follows it up."),
      ],
      typeof alert.culprit === "string"
        ? commitLink(page, alert.culprit, alert.follow_ups.at(-1) ?? alert.first_run)
        : changeList(alert.culprit ?? []),
    ]);
  return (
    rows.length > 0 &&
    section("Alerts", el("div.stacks", table(["Alert", "State", "Since", "Benchmarks", "Culprit"], rows)))
  );
}

/** The range of the middle 80% of the runs between two steps. A level that is too young to have one is shown against
 * the one before. */
function usualRanges(line, steps) {
  const FEWEST_RUNS = 4;
  const stretches = groupsOf(line, (point) => steps.filter((step) => step <= point.x).length);
  const ranges = [];
  for (const stretch of stretches.values()) {
    const values = stretch.map((point) => point.y).sort(d3.ascending);
    const [from, to] = [stretch[0].x, stretch.at(-1).x];
    if (stretch.length >= FEWEST_RUNS)
      ranges.push({ from, to, low: d3.quantile(values, 0.1), high: d3.quantile(values, 0.9) });
    else if (ranges.length) ranges.at(-1).to = to;
  }
  return ranges;
}

/** Runs stand at even distances, since several may share a day. */
function nightsFigure({ runs: own, alerts, kind, other_kinds }, { benchmark, tracks, alerts: its_alerts }) {
  const runs = [...own, ...other_kinds.flatMap((other) => other.runs)];
  if (other_kinds.length) runs.sort((a, b) => a.submitted_at.localeCompare(b.submitted_at));
  const places = new Map(runs.map((run, at) => [run.id, at]));
  const elsewhere = other_kinds.map((other) => ({
    kind: other.kind,
    tracks: other.charts.find((one) => one.benchmark === benchmark)?.tracks ?? [],
  }));
  const lines = [{ kind, tracks }, ...elsewhere].flatMap((host) =>
    host.tracks.map((track) => {
      const line = track.runs.map((run, at) => ({ x: places.get(run), y: track.values[at] })).sort((a, b) => a.x - b.x);
      return {
        config: track.config,
        label: [(host.tracks.length > 1 || !host.kind) && track.config, host.kind].filter(Boolean).join(" on "),
        isConfig: true,
        isLine: true,
        points: line,
        bands: usualRanges(
          line,
          track.change_points.map(({ run }) => places.get(run)),
        ),
      };
    }),
  );
  const nearest = (x, line = lines[0]) => ({
    x,
    y: (line.points.findLast((point) => point.x <= x) ?? line.points[0]).y,
  });
  const alerted = alerts
    .filter((alert) => its_alerts.includes(alert.id) && places.has(alert.first_run))
    .map((alert) =>
      nearest(
        places.get(alert.first_run),
        lines.find((line) => line.config === alert.config),
      ),
    );
  const steps = tracks.flatMap((track, at) =>
    track.change_points.map(({ run }) => nearest(places.get(run), lines[at])),
  );
  const others = steps.filter((step) => !alerted.some((mark) => mark.x === step.x));
  const moved = own.flatMap((run) => (run.host_changes.length ? [nearest(places.get(run.id))] : []));
  const marks = [
    { label: "alert", points: alerted, isMark: true },
    { label: "other step", points: others, isMark: true, colour: "faint", shape: "triangle" },
    { label: "host change", points: moved, isMark: true, colour: "doubt", shape: "square" },
  ];
  const commitOf = (run) => run.commit?.slice(0, 9) ?? "";
  const direction = tracks[0].direction === "known" ? ` (${tracks[0].better} is better)` : "";
  const shortDay = (run) =>
    new Date(run.submitted_at).toLocaleDateString(undefined, { month: "short", day: "numeric" });
  return chart(`${benchmark}${direction}`, [...lines, ...marks], {
    xTitle: "Date and commit",
    unit: tracks[0].unit,
    x: { ticks: d3.range(runs.length), text: (at) => `${shortDay(runs[at])} ${commitOf(runs[at]).slice(0, 7)}` },
    note: ({ x }) =>
      ` in run ${runs[x].id}, ${day(runs[x].submitted_at)} ${commitOf(runs[x])} ${changeList(runs[x].host_changes)}`,
    link: ({ x }) => `/runs/${runs[x].id}`,
  });
}

function nightsView(page) {
  if (!page.charts.length) return el("p.faint", "No run has a measurement yet.");
  const [first, ...others] = page.charts.map((one) => nightsFigure(page, one));
  return [
    el("div.nights", first),
    el(
      "small",
      "A band is the usual range: it holds four in five of the runs between two steps. A point leads to its run.",
    ),
    el("div.charts", others),
  ];
}

function nightsTable(page, limit) {
  const { runs } = page;
  const tracks = page.charts[0]?.tracks ?? [];
  const rows = runs
    .slice(-limit)
    .toReversed()
    .map((run) => [
      runLink(run.id),
      moment(run.submitted_at),
      commitLink(page, run.commit, run.id),
      findings.view({ ...run, sweep: page.sweep, ended_at: run.submitted_at }),
      stateLabel(run.state),
      ...tracks.map((track) => quantity(track.values[track.runs.indexOf(run.id)], track.unit)),
      changeList(run.host_changes),
    ]);
  const holder = el("div.stacks");
  const onclick = () => holder.replaceWith(nightsTable(page, limit + RUNS_LISTED));
  return fill(
    holder,
    table(["Run", "Date", "Commit", "Found", "State", ...tracks.map((track) => track.config), "Host changes"], rows),
    limit < runs.length && el("p", el("button", { onclick }, "Show older runs")),
  );
}

function benchmarkChoice({ benchmarks, charts: [{ benchmark }] }, choose) {
  const MOST_OPTIONS = 300;
  const select = el("select", { "aria-label": "Benchmark", onchange: ({ target }) => choose(target.value) });
  const list = (text) => {
    const names = benchmarks.filter((name) => name !== benchmark && hasWords(name, text));
    fill(
      select,
      [benchmark, ...names.slice(0, MOST_OPTIONS)].map((name) => el("option", { value: name }, name)),
    );
  };
  list("");
  const label = `Search ${benchmarks.length} benchmarks`;
  const oninput = ({ target }) => list(target.value);
  return el(
    "div.controls",
    benchmarks.length > 20 && el("input", { type: "search", placeholder: label, "aria-label": label, oninput }),
    select,
  );
}

function showSweep(content, run) {
  const load = async () => {
    const page = await get(`sweeps/${run}`, location.search);
    const open = page.alerts.filter(isOpenAlert);
    findings.note(await get("runs", { limit: RUNS_AT_ONCE }), page.alerts);
    const branch = page.runs.at(-1)?.line ?? "";
    const hadFocus = content.contains(document.activeElement);
    document.title = page.sweep;
    fill(
      content,
      el(
        `header.${open.length ? "bad" : "faint"}`,
        el("h1", `${page.sweep} has ${open.length || "no"} open alert${open.length > 1 ? "s" : ""}.`),
        open
          .slice(-3)
          .map((alert) => el("p", `Alert ${alert.id}, since run ${alert.first_run}: ${alertedText(alert)}.`)),
        el("p.faint", `${page.user} · ${page.directory || "imported"}`),
      ),
      page.kind && el("p", `Its alerts and runs are those on ${page.kind}.`),
      branch !== "" && el("p", `These are the runs on the branch ${branch}.`),
      page.benchmarks.length > 0 && benchmarkChoice(page, choose),
      nightsView(page),
      alertsSection(page, choose),
      section("Runs", nightsTable(page, RUNS_LISTED)),
    );
    if (hadFocus) content.querySelector("select")?.focus();
    return true;
  };
  const choose = (benchmark) => {
    history.replaceState(null, "", `?${new URLSearchParams({ benchmark })}`);
    repeat(load);
  };
  repeat(load);
}
