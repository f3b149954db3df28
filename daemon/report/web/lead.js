// The one picture that shows a comparison's answer.

const ROWS_IN_LEAD = 6;

/** Losses, then gains, then the rows that leave the most in doubt. */
function leadingRows(rows) {
  const group = (row) => ({ regressed: 0, missing: 0, improved: 1 })[row.verdict] ?? 2;
  const within = (row) => [row.rank, -row.rank, -(row.possible_loss ?? 1e9)][group(row)];
  return rows.toSorted((a, b) => group(a) - group(b) || within(a) - within(b)).slice(0, ROWS_IN_LEAD);
}

/** On a scale where more is worse, whichever way the metric goes. */
function lossOf({ ratio, low, high, better }) {
  const kept = (value) => (value == null ? null : Math.min(1000, Math.max(1e-3, value)));
  if (better !== "higher") return { value: kept(ratio), low: kept(low), high: kept(high) };
  const inverse = (value) => (value == null ? null : kept(1 / value));
  return { value: inverse(ratio), low: inverse(high), high: inverse(low) };
}

/** A gain is a factor, since "50% better" could mean either a half or two thirds. */
function lossText(loss) {
  if (loss < 1) return `${Number((1 / loss).toPrecision(3))}× better`;
  return loss >= 2 ? `${Number(loss.toPrecision(2))}× worse` : `${Number((100 * (loss - 1)).toPrecision(2))}% worse`;
}

function lossTicks(scale) {
  const [least, most] = scale.domain();
  const sizes = [1000, 100, 10, 5, 2, 1.5, 1.25, 1.1, 1.05, 1.02];
  return [...sizes, ...sizes.map((size) => 1 / size)].filter((tick) => tick >= least && tick <= most);
}

function rowName(row) {
  return [breakable(row.name), el("small", row.context())];
}

function changesFigure({ benchmarks, comparison }) {
  const means = comparison.summaries.filter((mean) => mean.verdict === "regressed").slice(0, 2);
  const item = (row, name) => ({
    ...lossOf(row),
    name,
    colour: styleOf(row.verdict)[0],
    result: [el("b", shownChange(row)), " ", stateLabel(row.verdict)],
  });
  const leading = leadingRows(benchmarks);
  const isWhole =
    leading.length === benchmarks.length || leading.every(isQuiet) || comparison.gate.state === "undecided";
  const rows = leading.filter((row) => isWhole || !isQuiet(row));
  const items = [
    ...rows.map((row) => item(row, rowName(row))),
    ...means.map((mean) => item(mean, ["Geometric mean", el("small", configLabel(mean.config))])),
  ];
  const lines = [
    { value: 1, label: "same", colour: "faint" },
    { value: 1 + comparison.max_loss, label: lossText(1 + comparison.max_loss), colour: "bad" },
  ];
  const which = rows.length < benchmarks.length ? `, for ${rows.length} of ${countText(benchmarks.length)} rows` : "";
  const caption = `The change and its interval${which}. The dashed line is the gate's limit, ${lines[1].label}.`;
  return intervalFigure(caption, items, { lines, text: lossText, ticks: lossTicks, isLogarithmic: true });
}

function valuesFigure({ benchmarks }) {
  const rows = benchmarks.filter((row) => row.unit === benchmarks[0].unit && row.value != null).slice(0, ROWS_IN_LEAD);
  const item = (row) => {
    const [low, high] = d3.extent(row.after.values);
    const colour = colourOfStyle(styleOfConfig(row.config));
    return { name: rowName(row), value: row.value, low, high, colour, result: quantity(row.value, row.unit) };
  };
  const which =
    rows.length < benchmarks.length
      ? `The first ${rows.length} of ${countText(benchmarks.length)} figures`
      : "Each figure";
  const text = (value) => quantity(value, benchmarks[0].unit, 5);
  return intervalFigure(`${which}, with the range of the launches.`, rows.map(item), { text });
}

/** A night is judged against its past, so the past of its worst benchmark shows the answer. */
function nightFigure({ benchmarks, comparison }) {
  const [worst] = leadingRows(benchmarks);
  const isOfPast = comparison.level_runs > 0 && comparison.gate.state !== "passed" && worst.history;
  return isOfPast ? historyFigure(worst, `${worst.name} ${worst.metric} in each run`, worst.baseline_value) : null;
}

/** Nothing where another section opens with a picture of the answer. */
function leadFigure(data) {
  const { benchmarks, comparison, curves } = data;
  if (!benchmarks.length || comparison.best.length > 0 || comparison.capacities.length > 0) return null;
  if (comparison.answers[0]?.verdict === "different" && !comparison.counts.regressed) return null;
  if (!benchmarks[0].verdict)
    return curves.length || comparison.targets.length ? null : el("div.lead", valuesFigure(data));
  return el("div.lead", nightFigure(data) ?? changesFigure(data));
}
