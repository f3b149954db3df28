// Targets, and each target's metric against the load with the capacities that it gave.

/** From a target's unit to seconds or as it is, so that the axis can scale its times. */
function targetScale({ unit }) {
  const seconds = { s: 1, ms: 1e-3, us: 1e-6, µs: 1e-6, ns: 1e-9 }[unit];
  return seconds ? { unit: "s", factor: seconds } : { unit, factor: 1 };
}

function loadAxis(loads) {
  const [least, most] = [Math.min(...loads) / 1.05, Math.max(...loads) * 1.05];
  const common = { offset: false, ticks: { precision: undefined, maxTicksLimit: 12, callback: placeText } };
  if (most < 8 * least) return { ...common, bounds: "ticks", suggestedMin: least, suggestedMax: most };
  const afterBuildTicks = (scale) => {
    scale.ticks = scale.ticks.filter(({ value }) => /^[125]\.00/.test(value.toExponential(2)));
  };
  return { ...common, type: "logarithmic", min: least, max: most, afterBuildTicks };
}

/** The target is kept in view, and a far overload does not flatten the rest. */
function limitAxis(values, limit) {
  const [least, most] = [Math.min(...values, limit), Math.max(...values, limit)];
  if (least <= 0 || most < 12 * least) return { suggestedMin: Math.min(0, least), suggestedMax: most * 1.1 };
  const afterBuildTicks = (scale) => {
    scale.ticks = scale.ticks.filter(({ value }) => /^[13]\.0/.test(value.toExponential(1)));
  };
  return { type: "logarithmic", min: least / 1.3, max: most * 1.3, afterBuildTicks };
}

/** `sides` are the configs of one job and cell. */
function capacityFigure(sides, which) {
  const [{ key, targets }] = sides;
  const target = targets[which];
  const { unit, factor } = targetScale(target);
  const limit = (target.max ?? target.min) * factor;
  const hasValue = (probe) => probe.values[which] != null;
  const point = (probe) => ({ x: probe.load, y: probe.values[which] * factor, probe });
  const series = sides.map((side) => ({ label: side.config, points: side.probes.filter(hasValue).map(point) }));
  const values = series.flatMap((one) => one.points.map(({ y }) => y));
  const loads = sides.flatMap((side) => side.probes.map((probe) => probe.load));
  if (!loads.length) return null;
  // A launch that gave no figure stands at the worst end.
  const worst = target.max == null ? Math.min(...values, limit) : Math.max(...values, limit) * 1.1;
  const failed = sides.flatMap((side) => side.probes.filter((probe) => !hasValue(probe)));
  series.push({
    label: "timed out or failed",
    points: failed.map((probe) => ({ x: probe.load, y: worst, probe })),
    isMark: true,
    shape: "crossRot",
  });
  const boundaries = sides.map((side, at) => ({
    x: side.value,
    low: side.low,
    high: side.high,
    colour: seriesColour(at),
    label: `${side.config}: ${placeText(Number(side.value?.toPrecision(3)))}`,
  }));
  return chart(`${target.metric} against ${key}`, series, {
    xTitle: key,
    unit,
    x: loadAxis(loads),
    y: limitAxis([...values, worst], limit),
    note: ({ probe }) =>
      ` at ${key} ${placeText(probe.load)}, round ${probe.round}${probe.miss ? `; ${probe.miss}` : ""}`,
    guides: [{ y: limit, colour: "bad", label: `target: ${target.limit}` }, ...boundaries.filter(({ x }) => x != null)],
  });
}

function capacityRow(side) {
  const beyond = [
    side.rounds_below > 0 && `The lowest load missed in ${side.rounds_below} of ${side.rounds} rounds.`,
    side.rounds_above > 0 && `The highest load met the targets in ${side.rounds_above} of ${side.rounds} rounds.`,
  ];
  return [
    side.config,
    side.value == null ? stateLabel("unknown") : `${side.key}=${quantity(side.value)}`,
    side.low == null ? "" : `${quantity(side.low)} to ${quantity(side.high)}`,
    String(side.rounds),
    String(side.probes.length),
    el("span.wraps", beyond.filter(Boolean).join(" ")),
  ];
}

function capacitySection({ comparison }) {
  const places = new Map();
  for (const side of (comparison?.capacities ?? []).toSorted((a, b) => a.has_lost_race - b.has_lost_race)) {
    const name = `${side.job}${side.cell && `[${side.cell}]`}`;
    places.set(name, [...(places.get(name) ?? []), side]);
  }
  if (!places.size) return null;
  const names = [...places.keys()];
  const view = el("div");
  const draw = (name) => {
    const sides = places.get(name);
    fill(
      view,
      el(
        "div.charts.capacities",
        sides[0].targets.map((_, which) => capacityFigure(sides, which)),
      ),
      el("small", "Each point is one launch. An upright line is a config's capacity, and its band a 95% interval."),
      table(["Config", "Capacity", "Interval", "Rounds", "Launches", ""], sides.map(capacityRow)),
    );
  };
  draw(names[0]);
  const onchange = ({ target }) => draw(names[target.selectedIndex]);
  const choice = el(
    "label.controls",
    "Cell",
    el(
      "select",
      { onchange },
      names.map((name) => el("option", name)),
    ),
  );
  return section(names.length > 1 ? "Capacity" : `The capacity of ${names[0]}`, names.length > 1 && choice, view);
}

function targetSection({ comparison }) {
  const shown = (comparison?.targets ?? []).slice(0, 200);
  const row = ({ config, job, cell, target, state, value, low, high, misses, launches }) => [
    stateLabel(state),
    `${target.metric} ${target.limit}`,
    `${config} ${job}${cell && `[${cell}]`}`,
    quantity(value, target.unit),
    low == null ? "" : `${quantity(low, target.unit)} to ${quantity(high, target.unit)}`,
    `${misses} of ${launches}`,
  ];
  const rest = (comparison?.targets.length ?? 0) - shown.length;
  return (
    shown.length > 0 &&
    section(
      "Targets",
      table(["State", "Target", "Of", "Value", "Interval", "Launches that missed"], shown.map(row)),
      rest > 0 && el("p.faint", `And ${rest} more, none of them worse.`),
    )
  );
}
