// The dashboard's list of sweeps, and each sweep's page.
const RUNS_LISTED = 15;

function runLink(id) {
  return el("a", { href: `/runs/${id}` }, `Run ${id}`);
}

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
  return [
    el("div.trend", { "aria-hidden": "true" }, bars),
    el("small", `Cost ${percent(change)} over ${trend.length} runs`),
  ];
}

function sweepsView(cards) {
  const rows = cards.map(({ latest, directory, alerts, trend, kind }) => [
    [
      el("a", { href: `/sweeps/${latest.id}` }, latest.sweep),
      kind && el("small", kind),
      el("small", `${latest.user} · ${directory || "imported"}`),
    ],
    [stateLabel(latest.state), el("small", runLink(latest.id), ` · ${moment(latest.submitted_at)}`)],
    alerts.length
      ? [stateLabel("regressed", `${alerts.length} open`), el("small", alertedText(alerts.at(-1)))]
      : el("span.faint", "None"),
    trendView(trend),
  ]);
  return rows.length > 0 && section("Sweeps", table(["Sweep", "Latest run", "Alerts", "Trend"], rows));
}

function alertsSection({ alerts, alerted }, choose) {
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
      typeof alert.culprit === "string" ? el("code", alert.culprit.slice(0, 12)) : changeList(alert.culprit ?? []),
    ]);
  return rows.length > 0 && section("Alerts", table(["Alert", "State", "Since", "Benchmarks", "Culprit"], rows));
}

/** Runs stand at even distances, since several may share a day. */
function nightsFigure({ runs: own, tracks, alerts, its_alerts, benchmark, kind, other_kinds }) {
  if (!tracks.length) return el("p.faint", "No run has a measurement yet.");
  const runs = [...own, ...other_kinds.flatMap((other) => other.runs)];
  if (other_kinds.length) runs.sort((a, b) => a.submitted_at.localeCompare(b.submitted_at));
  const places = new Map(runs.map((run, at) => [run.id, at]));
  const lines = [{ kind, tracks }, ...other_kinds].flatMap((host) =>
    host.tracks.map((track) => ({
      config: track.config,
      label: [(host.tracks.length > 1 || !host.kind) && track.config, host.kind].filter(Boolean).join(" on "),
      points: track.runs.map((run, at) => ({ x: places.get(run), y: track.values[at] })).sort((a, b) => a.x - b.x),
      isLine: true,
    })),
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
    { label: "host change", points: moved, isMark: true, colour: "doubt", shape: "rect" },
  ];
  const commitOf = (run) => run.commit?.slice(0, 9) ?? "";
  const direction = tracks[0].direction === "known" ? ` (${tracks[0].better} is better)` : "";
  return chart(`${benchmark}${direction}. Click a point for its run.`, [...lines, ...marks], {
    xTitle: "Date and commit",
    unit: tracks[0].unit,
    x: {
      ticks: {
        maxTicksLimit: 9,
        maxRotation: 0,
        callback: (at) => runs[at] && [day(runs[at].submitted_at), commitOf(runs[at])],
      },
    },
    note: ({ x }) =>
      ` in run ${runs[x].id}, ${day(runs[x].submitted_at)} ${commitOf(runs[x])} ${changeList(runs[x].host_changes)}`,
    onPick: ({ x }) => location.assign(`/runs/${runs[x].id}`),
  });
}

function nightsTable({ runs, tracks }, limit) {
  const rows = runs
    .slice(-limit)
    .toReversed()
    .map((run) => [
      runLink(run.id),
      moment(run.submitted_at),
      el("code", run.commit?.slice(0, 12) ?? ""),
      stateLabel(run.state),
      ...tracks.map((track) => quantity(track.values[track.runs.indexOf(run.id)], track.unit)),
      changeList(run.host_changes),
    ]);
  const holder = el("div");
  const onclick = () => holder.replaceWith(nightsTable({ runs, tracks }, limit * 4));
  return fill(
    holder,
    table(["Run", "Date", "Commit", "State", ...tracks.map((track) => track.config), "Host changes"], rows),
    limit < runs.length && el("p", el("button", { onclick }, "Show older runs")),
  );
}

function benchmarkChoice({ benchmarks, benchmark }, choose) {
  const MOST_OPTIONS = 300;
  const select = el("select", { "aria-label": "Benchmark", onchange: ({ target }) => choose(target.value) });
  const list = (text) => {
    const words = text.toLowerCase().split(/\s+/);
    const names = benchmarks.filter(
      (name) => name !== benchmark && words.every((word) => name.toLowerCase().includes(word)),
    );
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
    const open = page.alerts.filter((alert) => ["open", "confirmed"].includes(alert.state)).length;
    const branch = page.runs.at(-1)?.line ?? "";
    const hadFocus = content.contains(document.activeElement);
    document.title = page.sweep;
    fill(
      content,
      el("p.faint", `${page.user} · ${page.directory || "imported"}`),
      el("h1", `${page.sweep} has ${open || "no"} open alert${open > 1 ? "s" : ""}.`),
      page.kind && el("p", `Its alerts and runs are those on ${page.kind}.`),
      branch !== "" && el("p", `These are the runs on the branch ${branch}.`),
      page.benchmarks.length > 0 && benchmarkChoice(page, choose),
      el("div.nights", nightsFigure(page)),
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
