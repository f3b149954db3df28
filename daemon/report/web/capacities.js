// Targets, and each target's metric against the load with the capacities that it gave.

/** From a target's unit to seconds or as it is, so that the axis can scale its times. */
function targetScale({ unit }) {
  const seconds = { s: 1, ms: 1e-3, us: 1e-6, µs: 1e-6, ns: 1e-9 }[unit];
  return seconds ? { unit: "s", factor: seconds } : { unit, factor: 1 };
}

/** `sides` are the configs of one job and cell. */
function capacityFigure(sides, which) {
  const [{ key, targets }] = sides;
  const target = targets[which];
  const { unit, factor } = targetScale(target);
  const limit = (target.max ?? target.min) * factor;
  const hasValue = (probe) => probe.values[which] != null;
  const point = (probe) => ({ x: probe.load, y: probe.values[which] * factor, probe });
  const series = sides.map((side) => ({
    label: side.config,
    isConfig: true,
    points: side.probes.filter(hasValue).map(point),
  }));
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
    shape: "cross",
  });
  const boundaries = sides.map((side) => ({
    x: side.value,
    low: side.low,
    high: side.high,
    colour: colourOfStyle(styleOfConfig(side.config)),
    label: `${side.config}: ${placeText(Number(side.value?.toPrecision(3)))}`,
  }));
  return chart(`${target.metric} against ${key}`, series, {
    xTitle: key,
    unit,
    x: { isLogarithmic: isWide(loads, 8), text: placeText },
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
    configLabel(side.config),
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
      el("small", "Each point is one launch. An upright mark is a config's capacity, and its band a 95% interval."),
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

/** Each as a share of its limit, so that targets of all kinds have one scale. */
function targetsFigure(targets) {
  const item = ({ config, job, cell, target, state, value, low, high }) => {
    const share = (figure) => (figure == null ? null : figure / (target.max ?? target.min));
    return {
      name: [`${target.metric} ${target.limit}`, el("small", configLabel(config), ` ${job}${cell && `[${cell}]`}`)],
      value: share(value),
      low: share(low),
      high: share(high),
      colour: styleOf(state)[0],
      result: [el("b", quantity(value, target.unit)), " ", stateLabel(state)],
    };
  };
  const drawn = targets.filter(({ target, value }) => value != null && (target.max ?? target.min) > 0).slice(0, 6);
  const options = {
    lines: [{ value: 1, label: "the limit", colour: "bad" }],
    text: (share) => `${quantity(100 * share)}%`,
  };
  return (
    drawn.length > 0 &&
    el("div.lead", intervalFigure("Each value as a share of its limit, with its interval.", drawn.map(item), options))
  );
}

function targetSection({ comparison }) {
  const shown = (comparison?.targets ?? []).slice(0, 200);
  const row = ({ config, job, cell, target, state, value, low, high, misses, launches }) => [
    stateLabel(state),
    `${target.metric} ${target.limit}`,
    [configLabel(config), ` ${job}${cell && `[${cell}]`}`],
    quantity(value, target.unit),
    low == null ? "" : `${quantity(low, target.unit)} to ${quantity(high, target.unit)}`,
    `${misses} of ${launches}`,
  ];
  const rest = (comparison?.targets.length ?? 0) - shown.length;
  return (
    shown.length > 0 &&
    section(
      "Targets",
      targetsFigure(shown),
      table(["State", "Target", "Of", "Value", "Interval", "Launches that missed"], shown.map(row)),
      rest > 0 && el("p.faint", `And ${rest} more, none of them worse.`),
    )
  );
}
