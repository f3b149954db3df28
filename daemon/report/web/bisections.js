// A bisection's commits and its culprits.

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
    table(["Benchmark", "Change", "Interval", "Verdict"], rows),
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
      x: { isWhole: true },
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
      "Benchmark",
      el(
        "select",
        { onchange },
        tests.map((test) => el("option", test)),
      ),
    );
  return [
    bisection.points.length > 0 && section("Commits", choice, commits),
    bisection.result.length > 0 &&
      section(bisection.outcome === "found" ? "Culprits" : "What is left", bisection.result.map(culpritView)),
    el(
      "p.notice",
      bisection.unexplained.length > 0 && `Differs at the ends, with no culprit: ${bisection.unexplained.join(", ")}`,
    ),
    el("p.faint", `It took ${bisection.runs} launches and ${bisection.builds} builds.`),
  ];
}
