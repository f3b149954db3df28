// Elements, and numbers for people. Text reaches the page only as text nodes, never as markup.

/** el("td.bad", {title: "x"}, children...); the attributes are optional, and false or null children are left out. */
function el(spec, ...rest) {
  const [tag, ...classes] = spec.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  for (const [name, value] of Object.entries(rest[0]?.constructor === Object ? rest.shift() : {})) {
    if (name.startsWith("on")) node[name] = value;
    else node.setAttribute(name, value);
  }
  return fill(node, rest);
}

function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child !== false && child != null));
  return node;
}

/** A long name may go on in the next line after a slash or the like. */
function breakable(name) {
  return name.split(/(?<=[/_,]|::)(?=\w)/).map((part, at) => [at > 0 && el("wbr"), part]);
}

function section(title, ...children) {
  return el("section", el("h2", title), children);
}

function table(headings, rows) {
  const head = el(
    "tr",
    headings.map((heading) => el("th", { scope: "col" }, heading)),
  );
  const body = rows.map((cells) =>
    el(
      "tr",
      cells.map((cell, at) => el("td", { "data-label": headings[at] }, cell)),
    ),
  );
  return el("div.scrolls", el("table", el("thead", head), el("tbody", body)));
}

/** What the reader has chosen is kept in the address, so that a link shows the same. */
function linkState() {
  return new URLSearchParams(location.hash.slice(1));
}

function keepInLink(values) {
  const state = linkState();
  for (const [key, value] of Object.entries(values)) {
    if (value === "") state.delete(key);
    else state.set(key, value);
  }
  history.replaceState(null, "", `#${state}`);
}

/** Whether the text has all words of a search. */
function hasWords(text, words) {
  return words
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.toLowerCase().includes(word));
}

/** The items that have each key, in the order of the first of each. */
function groupsOf(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(keyOf(item))) groups.set(keyOf(item), []);
    groups.get(keyOf(item)).push(item);
  }
  return groups;
}

/** Each state and verdict has a sign and a word as well as a colour. */
const STATE_STYLES = {
  regressed: ["bad", "✕"],
  improved: ["good", "✓"],
  fixed: ["good", "✓"],
  passed: ["good", "✓"],
  undecided: ["doubt", "?"],
  "no-baseline": ["faint", "○"],
  search: ["faint", "○"],
  // That a run has succeeded says nothing of what it found.
  succeeded: ["faint", "●"],
  met: ["good", "✓"],
  settled: ["good", "✓"],
  unchanged: ["faint", "="],
  inconclusive: ["doubt", "?"],
  identical: ["good", "="],
  close: ["good", "≈"],
  unstable: ["doubt", "!"],
  unknown: ["doubt", "?"],
  disturbed: ["doubt", "!"],
  running: ["doubt", "▶"],
  queued: ["faint", "…"],
  cancelled: ["faint", "–"],
  recovered: ["good", "✓"],
  acknowledged: ["faint", "✓"],
  "not-reproduced": ["faint", "="],
  skipped: ["faint", "–"],
};

function styleOf(state) {
  return STATE_STYLES[state] ?? ["bad", "✕"];
}

function stateLabel(state, text = state) {
  const [colour, sign] = styleOf(state);
  return el(`span.state.${colour}`, el("span", { "aria-hidden": "true" }, `${sign} `), text);
}

const SCALES = new Map([
  [
    "s",
    [
      ["s", 1],
      ["ms", 1e-3],
      ["µs", 1e-6],
      ["ns", 1e-9],
    ],
  ],
  [
    "B",
    [
      ["GiB", 2 ** 30],
      ["MiB", 2 ** 20],
      ["KiB", 1024],
      ["B", 1],
    ],
  ],
]);

function quantity(value, unit = "", digits = 3) {
  if (value == null) return "";
  const scales = SCALES.get(unit) ?? [[unit, 1]];
  const [name, factor] = scales.find(([, size]) => Math.abs(value) >= size * 0.9995) ?? scales.at(value === 0 ? 0 : -1);
  const options = { minimumSignificantDigits: value === 0 ? 1 : 3, maximumSignificantDigits: digits };
  if (Math.abs(value / factor) >= 1e6) options.notation = "compact";
  return `${(value / factor).toLocaleString("en-US", options)} ${name}`.trim();
}

function countText(count) {
  return count.toLocaleString("en-US");
}

function percent(ratio) {
  if (ratio == null) return "";
  return ratio >= 2 ? `${quantity(ratio)}×` : `${ratio < 1 ? "−" : "+"}${Math.abs(100 * (ratio - 1)).toFixed(1)}%`;
}

function isInPoints(row) {
  return row.unit === "%" || (row.metric === "error_rate" && row.unit === "");
}

/** For an error rate, or values of both signs. */
function shownDifference(size, row) {
  const sign = size < 0 ? "−" : "+";
  if (!isInPoints(row)) return `${sign}${quantity(Math.abs(size), row.unit)}`;
  return `${sign}${Math.abs(row.unit === "%" ? size : 100 * size).toFixed(1)}`;
}

function shownChange(row) {
  if (row.difference == null) return percent(row.ratio);
  return `${shownDifference(row.difference, row)}${isInPoints(row) ? " points" : ""}`;
}

function range(row) {
  if (row.difference_low != null)
    return `${shownDifference(row.difference_low, row)} to ${shownDifference(row.difference_high, row)}`;
  return row.low == null || row.high == null ? "" : `${percent(row.low)} to ${percent(row.high)}`;
}

function alertedText({ benchmarks }) {
  const [worst] = benchmarks;
  const step = worst.metric === "error_rate" ? `${shownDifference(worst.value - worst.level, worst)} points` : null;
  const change =
    worst.difference != null ? "differs" : worst.value == null ? "missing" : (step ?? percent(worst.ratio));
  return `${worst.benchmark} ${worst.metric} ${change}${benchmarks.length > 1 ? ` and ${benchmarks.length - 1} more` : ""}`;
}

function duration(seconds) {
  if (seconds == null) return "";
  if (seconds < 60) return `${Math.max(seconds, 0).toFixed(seconds < 10 ? 1 : 0)} s`;
  const minutes = Math.round(seconds / 60);
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

function moment(time) {
  return time ? new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" }) : "";
}

/** Without a terminal's escape sequences. */
function logText(text) {
  return text
    .split("\u001b")
    .map((part, at) => (at ? part.replace(/^\[[0-9;?]*[A-Za-z]/, "") : part))
    .join("");
}

/** A spreadsheet would run a text that starts like a formula. */
function csvCell(value) {
  if (typeof value !== "string") return value ?? "";
  return `"${value.replace(/^(?=\s*[-=+@]|[\t\r])/, "'").replaceAll('"', '""')}"`;
}
