// Charts, drawn with D3. Series differ in their points and dashes as well as their colour.

const SERIES_COLOURS = 7;
const POINT_SHAPES = [d3.symbolSquare, d3.symbolCircle, d3.symbolTriangle, d3.symbolDiamond, d3.symbolStar];
const MARK_SHAPES = {
  diamond: d3.symbolDiamond,
  triangle: d3.symbolTriangle,
  square: d3.symbolSquare,
  cross: d3.symbolCross,
};
/** An axis is logarithmic where its largest value is this many times its least. */
const WIDE_RANGE = 20;
const MOST_MARKED_POINTS = 120;

/** A config has one style throughout a page. Style 0 is grey, and is the baseline's. */
const configStyles = new Map();

function styleConfigs(baseline, configs) {
  configStyles.clear();
  configStyles.set(baseline, 0);
  for (const config of configs) styleOfConfig(config);
}

function styleOfConfig(config) {
  if (!configStyles.has(config)) configStyles.set(config, Math.max(0, ...configStyles.values()) + 1);
  return configStyles.get(config);
}

function colourOfStyle(style) {
  return `series${style === 0 ? 0 : 1 + ((style - 1) % SERIES_COLOURS)}`;
}

/** Its name, after a dot of its colour. */
function configLabel(config) {
  return el(`span.config.${colourOfStyle(styleOfConfig(config))}`, config);
}

function points(xs, ys) {
  return xs.map((x, at) => ({ x, y: ys[at] }));
}

function isWide(values, factor = WIDE_RANGE) {
  const [least, most] = d3.extent(values);
  return least > 0 && most >= factor * least;
}

/** It spans at least 4%, so that steady values look steady. */
function scaleFor(values, isLogarithmic = isWide(values)) {
  const [least, most] = d3.extent(values);
  if (isLogarithmic) {
    const margin = Math.max((most / least) ** 0.05, 1.02);
    return Object.assign(d3.scaleLog().domain([least / margin, most * margin]), { isLogarithmic });
  }
  const span = most - least;
  const margin = Math.max(0.06 * span, (0.04 * Math.abs(most) - span) / 2) || 1;
  return d3.scaleLinear().domain([least >= 0 ? Math.max(least - margin, 0) : least - margin, most + margin]);
}

function ticksOf(scale, most) {
  if (!scale.isLogarithmic) return scale.ticks(most - 1);
  const [least, greatest] = scale.domain();
  const powers = d3.range(Math.floor(Math.log10(least)), Math.ceil(Math.log10(greatest)) + 1);
  const choices = [[1, 2, 5], [1, 3], [1]].map((digits) =>
    powers
      .flatMap((power) => digits.map((digit) => Number(`${digit}e${power}`)))
      .filter((tick) => tick >= least && tick <= greatest),
  );
  const ticks = choices.find((choice) => choice.length <= most) ?? choices.at(-1);
  return ticks.filter((_, at) => at % Math.ceil(ticks.length / most) === 0);
}

function shapeOf(series) {
  return series.isMark ? MARK_SHAPES[series.shape ?? "diamond"] : POINT_SHAPES[series.style % POINT_SHAPES.length];
}

function classOf(series) {
  return series.isMark ? `mark ${series.colour ?? "bad"}` : colourOfStyle(series.style);
}

class Plot {
  constructor(series, options) {
    this.series = series;
    this.options = options;
    const all = series.flatMap((one) => one.points.filter((point) => point.y != null));
    const bands = series.flatMap((one) => one.bands ?? []);
    const guides = options.guides ?? [];
    const known = (values) => values.filter((value) => value != null);
    const ys = [...all, ...bands].flatMap((point) => [point.y, point.low, point.high]);
    const xs = all.flatMap((point) => [point.x, point.left, point.right]);
    this.y = scaleFor(known([...ys, ...guides.map((guide) => guide.y)]));
    this.x = scaleFor(known([...xs, ...(options.x?.ticks ?? [])]), options.x?.isLogarithmic ?? false);
  }

  draw(holder) {
    const { clientWidth: width, clientHeight: height } = holder;
    if (!width || width === this.width) return;
    this.width = width;
    const yTicks = ticksOf(this.y, 6);
    const yText = (value) => quantity(value, this.options.unit, 5);
    const left = 14 + 7 * d3.max([0, ...yTicks.map((tick) => yText(tick).length)]);
    this.x.range([left + 4, width - 18]);
    this.y.range([height - 42, 12]);
    this.svg = d3.select(fill(holder)).append("svg").attr("width", width).attr("height", height);
    const yAxis = d3
      .axisLeft(this.y)
      .tickValues(yTicks)
      .tickFormat(yText)
      .tickSize(left - width);
    this.svg.append("g").attr("class", "scale").attr("transform", `translate(${left},0)`).call(yAxis);
    this.drawXAxis(height);
    for (const one of this.series) this.drawBands(one);
    for (const [at, guide] of (this.options.guides ?? []).entries()) this.drawGuide(guide, at);
    for (const one of this.series) this.drawSeries(one);
    this.drawLabels();
  }

  drawXAxis(height) {
    const { ticks, text = (value) => value.toLocaleString("en-US"), isWhole } = this.options.x ?? {};
    const [left, right] = this.x.range();
    const wanted = ticks ?? ticksOf(this.x, 8).filter((tick) => !isWhole || Number.isInteger(tick));
    // From the right, each that has room beside the last.
    let free = this.width;
    const shown = wanted.toReversed().filter((tick) => {
      const half = 3.6 * text(tick).length;
      if (!text(tick) || this.x(tick) + half > free || this.x(tick) - half < 0) return false;
      free = this.x(tick) - half - 12;
      return true;
    });
    const axis = d3
      .axisBottom(this.x)
      .tickValues(shown)
      .tickFormat(text)
      .tickSize(12 - (height - 42))
      .tickPadding(7);
    const group = this.svg
      .append("g")
      .attr("class", "scale")
      .attr("transform", `translate(0,${height - 42})`);
    group.call(axis);
    const title = this.options.xTitle + (this.x.isLogarithmic ? " (logarithmic)" : "");
    group
      .append("text")
      .attr("class", "title")
      .attr("x", (left + right) / 2)
      .attr("y", 36)
      .text(title);
  }

  box(group, x1, y1, x2, y2) {
    const rectangle = group.append("rect").attr("class", "band").attr("x", x1).attr("y", y1);
    rectangle.attr("width", Math.max(x2 - x1, 1)).attr("height", Math.max(y2 - y1, 1));
  }

  drawBands(series) {
    const group = this.svg.append("g").attr("class", classOf(series));
    for (const { from, to, low, high } of series.bands ?? [])
      this.box(group, this.x(from), this.y(high), this.x(to), this.y(low));
  }

  /** It has a `y`, or an `x` and perhaps a band from `low` to `high`. */
  drawGuide(guide, at) {
    const [[left, right], [bottom, top]] = [this.x.range(), this.y.range()];
    const group = this.svg.append("g").attr("class", `guide ${guide.colour}`);
    const label = (x, y, anchor) =>
      group.append("text").attr("x", x).attr("y", y).attr("text-anchor", anchor).text(guide.label);
    if (guide.y != null) {
      group.append("path").attr("d", `M${left},${this.y(guide.y)}H${right}`);
      label(left + 4, this.y(guide.y) - 6, "start");
      return;
    }
    const across = (value) => Math.min(right, Math.max(left, this.x(value)));
    const x = across(guide.x);
    if (guide.low != null) this.box(group, across(guide.low), top, across(guide.high), bottom);
    group.append("path").attr("d", `M${x},${top}V${bottom}`);
    const isLeft = x > (left + right) / 2;
    label(isLeft ? x - 5 : x + 5, top + 14 * at, isLeft ? "end" : "start");
  }

  drawSeries(series) {
    const { x, y, options } = this;
    const group = this.svg
      .append("g")
      .attr("class", `series ${classOf(series)}`)
      .attr("data-label", series.label);
    const measured = series.points.filter((point) => point.y != null);
    const bars = measured.flatMap((point) => [
      point.low == null ? "" : `M${x(point.x)},${y(point.low)}V${y(point.high)}`,
      point.left == null ? "" : `M${x(point.left)},${y(point.y)}H${x(point.right)}`,
    ]);
    group.append("path").attr("class", "bars").attr("d", bars.join(""));
    if (series.isLine) {
      const line = d3
        .line()
        .defined((point) => point.y != null)
        .x((point) => x(point.x))
        .y((point) => y(point.y));
      const dashes = series.style > 1 ? `${2 * series.style},3` : null;
      group.append("path").attr("class", "line").attr("stroke-dasharray", dashes).attr("d", line(series.points));
    }
    const size = series.isMark ? 190 : measured.length > MOST_MARKED_POINTS ? 6 : 44;
    const marks = group
      .selectAll(".point")
      .data(measured)
      .enter()
      .append(options.link ? "a" : "g");
    if (options.link) marks.attr("href", options.link).attr("tabindex", -1);
    marks.attr("class", "point").attr("transform", (point) => `translate(${x(point.x)},${y(point.y)})`);
    marks.append("path").attr("d", d3.symbol().type(shapeOf(series)).size(size));
    marks
      .append("title")
      .text((point) => `${series.label}: ${quantity(point.y, options.unit, 5)}${options.note?.(point) ?? ""}`);
  }

  /** Beside each point that has a `text`, on a side where it covers no other. */
  drawLabels() {
    const taken = [];
    const isFree = (box) =>
      box.left > this.x.range()[0] &&
      box.right < this.width &&
      box.y > 10 &&
      !taken.some((other) => box.left < other.right && other.left < box.right && Math.abs(box.y - other.y) < 12);
    for (const series of this.series) {
      const group = this.svg.append("g").attr("class", `labels ${classOf(series)}`);
      for (const point of series.points.filter((one) => one.text && one.y != null)) {
        const [x, y, width] = [this.x(point.x), this.y(point.y), 7 * point.text.length];
        const sides = [-7, 16].flatMap((down) =>
          [x - 5 - width, x + 5].map((left) => ({ left, right: left + width, y: y + down })),
        );
        const box = sides.find(isFree);
        if (!box) continue;
        taken.push(box);
        group.append("text").attr("x", box.left).attr("y", box.y).text(point.text);
      }
    }
  }
}

function legendOf(series) {
  const entry = (one) => {
    const key = d3
      .create("svg")
      .attr("viewBox", "-9 -9 18 18")
      .attr("class", `series ${classOf(one)}`);
    key
      .append("g")
      .attr("class", "point")
      .append("path")
      .attr("d", d3.symbol().type(shapeOf(one)).size(60));
    return el("span", key.node(), one.label);
  };
  return el("div.legend", series.map(entry));
}

/** A series has a `label` and `points`, and perhaps `isLine`, `isMark` or `bands`. With `isConfig`, its label is a
 * config's name. A point may have an interval from `low` to `high` or from `left` to `right`, and a `text`.
 * Of the options, `note` adds to a point's tooltip and `link` gives its address. `x` may have the axis' `ticks` and
 * their `text`, `isWhole` and `isLogarithmic`. */
function chart(caption, series, options) {
  const shown = series
    .map((one, at) => ({ ...one, style: one.isConfig ? styleOfConfig(one.label) : at + 1 }))
    .filter((one) => one.points.some((point) => point.y != null));
  if (!shown.length) return null;
  const plot = new Plot(shown, options);
  const holder = el("div.plot", { role: "img", "aria-label": caption });
  // Once it is in the page, and has a size.
  queueMicrotask(() => plot.draw(holder));
  new ResizeObserver(() => plot.draw(holder)).observe(holder);
  const legend = legendOf(shown);
  if (plot.y.isLogarithmic) legend.append(el("span", "The values are on a logarithmic scale."));
  return el("figure", el("figcaption", caption), legend, holder);
}

/** A row for each item, with its `name`, its `value` and the interval from `low` to `high` on a scale that all share,
 * and its `result`. `lines` cross all rows, each at a `value`. `text` writes a tick. */
function intervalFigure(caption, items, { lines = [], text, ticks, isLogarithmic }) {
  const ends = [...items, ...lines].flatMap((item) => [item.value, item.low, item.high]).filter(Number.isFinite);
  const scale = scaleFor(ends.length ? ends : [1], isLogarithmic)
    .range([0, 100])
    .clamp(true);
  const at = (kind, value, ...children) => el(`span.${kind}`, { style: `left:${scale(value)}%` }, children);
  const bar = ({ low, high }) =>
    el("span.bar", { style: `left:${scale(low)}%;width:${scale(high ?? Infinity) - scale(low)}%` });
  const row = (item) => [
    el("div.what", item.name),
    el(
      `div.interval.${item.colour}`,
      { "aria-hidden": "true" },
      lines.map((line) => at(`across.${line.colour}`, line.value)),
      item.low != null && bar(item),
      item.value != null && at("dot", item.value),
    ),
    el("div.result", item.result),
  ];
  const labels = [];
  const addLabel = (value, label, kind) => {
    const isClearOf = (others, room) => others.every((other) => Math.abs(scale(other.value) - scale(value)) > room);
    if (!isClearOf(labels, 17)) return;
    // A narrow screen hides the spare ones.
    const kept = labels.filter((other) => !other.isSpare);
    labels.push({ value, label, kind, isSpare: !isClearOf(kept, 32) });
  };
  for (const line of lines) addLabel(line.value, line.label, line.colour);
  for (const tick of ticks?.(scale) ?? ticksOf(scale, 6)) addLabel(tick, text(tick), "faint");
  const axis = labels.map(({ value, label, kind, isSpare }) => at(isSpare ? `${kind}.spare` : kind, value, label));
  return el("figure", el("figcaption", caption), el("div.intervals", items.map(row), el("div.ruler", axis)));
}
