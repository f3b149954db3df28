// A race: its winner, and a heat map of two of its keys.

function matrixText(value) {
  return typeof value === "object" && value !== null
    ? String(value.name ?? JSON.stringify(value))
    : String(value ?? "");
}

/** Numbers rise, and other values keep the order of their best cells. */
function valuesOfKey(cells, key) {
  const values = [...new Set(cells.map((cell) => matrixText(cell.matrix[key])))];
  return values.every((value) => Number.isFinite(Number(value))) ? values.sort((a, b) => a - b) : values;
}

/** Those that mattered most come first. */
function keysOfRace({ keys, cells }) {
  const all = new Set([...keys.map(({ key }) => key), ...cells.flatMap((cell) => Object.keys(cell.matrix))]);
  return [...all].filter((key) => valuesOfKey(cells, key).length > 1);
}

function ratioToWinner(race, cell) {
  const [winner] = race.cells;
  return race.winner && winner.value > 0 && cell.value > 0 ? cell.value / winner.value : null;
}

function heatBox(race, cell, widest) {
  if (!cell) return el("td");
  const title = `${cell.cell}: ${cell.reason ?? cell.state}`;
  if (cell.state === "out") return el("td.out", { title }, "✕ out");
  if (cell.value == null) return el("td.out", { title }, "not tried");
  const ratio = ratioToWinner(race, cell);
  const heat = ratio == null ? 0 : Math.max(0, 1 - Math.abs(Math.log(ratio)) / widest);
  const note = { winner: "★ winner", tied: `≈ ${percent(ratio)}` }[cell.state] ?? percent(ratio);
  const style = `--heat: ${Math.round(4 + 56 * heat)}%`;
  return el(`td.${cell.state}`, { title, style }, quantity(cell.value, race.unit), el("small", note));
}

function heatMap(race, across, down) {
  const MOST_VALUES = 40;
  const place = (cell) => JSON.stringify([across, down].map((key) => matrixText(cell.matrix[key])));
  // The cells come best first, so each box keeps the best of the other keys.
  const boxes = new Map(race.cells.toReversed().map((cell) => [place(cell), cell]));
  const ranked = [...boxes.values()].filter((cell) => cell.state !== "out");
  const losses = ranked.map((cell) => Math.abs(Math.log(ratioToWinner(race, cell) ?? 1)));
  const widest = Math.min(Math.max(...losses, 5 * race.within), Math.log(4));
  const shownValues = (key) => {
    const best = new Set([...new Set(race.cells.map((cell) => matrixText(cell.matrix[key])))].slice(0, MOST_VALUES));
    return valuesOfKey(race.cells, key).filter((value) => best.has(value));
  };
  const columns = shownValues(across);
  const head = el(
    "tr",
    el("td"),
    columns.map((value) => el("th", { scope: "col" }, `${across}=${value}`)),
  );
  const rows = shownValues(down).map((row) =>
    el(
      "tr",
      el("th", { scope: "row" }, down ? `${down}=${row}` : ""),
      columns.map((column) => heatBox(race, boxes.get(JSON.stringify([column, row])), widest)),
    ),
  );
  return el("div.scrolls", el("table.heat", el("thead", head), el("tbody", rows)));
}

function heatFigure(race) {
  const keys = keysOfRace(race);
  const map = el("div");
  const choice = (chosen) => {
    const select = el(
      "select",
      keys.map((key) => el("option", key)),
    );
    select.selectedIndex = chosen;
    return select;
  };
  const [across, down] = [choice(0), choice(1)];
  const draw = () => fill(map, heatMap(race, across.value, down.value === across.value ? "" : down.value));
  across.onchange = draw;
  down.onchange = draw;
  draw();
  const metric = race.metric + (race.per ? ` per ${race.per}` : "");
  const rest = keys.length > 2 ? " Each box has the best cell over the other keys." : "";
  return el(
    "figure",
    el("figcaption", `${metric} in the race (${race.better} is better)`),
    keys.length > 2 && el("div.controls", el("label", "Across ", across), el("label", "Down ", down)),
    map,
    el("small", `A stronger colour is closer to the winner, and ≈ cannot be told from it.${rest}`),
  );
}

function keyNotes({ keys }) {
  const effect = ({ key, loss, puts_cells_out }) => {
    const size = loss < 1 ? `${Math.round(100 * loss)}%` : percent(1 + loss);
    const parts = [loss >= 0.005 && `up to ${size}`, puts_cells_out && "it puts cells out"];
    return `${key} (${parts.filter(Boolean).join(", and ")})`;
  };
  const mattered = keys.filter((key) => key.mattered).map(effect);
  const others = keys.filter((key) => !key.mattered).map(({ key }) => key);
  return [
    mattered.length > 0 && `Keys that mattered: ${mattered.join(", ")}. `,
    others.length > 0 && `No clear difference came from ${others.join(", ")}.`,
  ];
}

function raceView(race, withConfig) {
  const MOST_ROWS = 500;
  const row = (cell) => [
    cell.cell,
    quantity(cell.value, race.unit),
    cell.state === "winner" ? "" : percent(ratioToWinner(race, cell)),
    String(cell.launches),
    el("span.wraps", cell.state + (cell.reason ? `: ${cell.reason}` : "")),
  ];
  const folded = (title, cells, isOpen) =>
    cells.length > 0 &&
    el(
      "details",
      isOpen ? { open: "" } : {},
      el("summary", `${title} (${cells.length})`),
      table(["Cell", "In the race", "To the winner", "Launches", "State"], cells.slice(0, MOST_ROWS).map(row)),
    );
  const among = (...states) => race.cells.filter((cell) => states.includes(cell.state));
  const interval = race.low == null ? "" : ` (${quantity(race.low, race.unit)} to ${quantity(race.high, race.unit)})`;
  return section(
    `The best of ${withConfig ? `${race.config} ` : ""}${race.job}`,
    race.winner &&
      el(
        "p.winner",
        el("b", `★ ${race.cells[0].cell}`),
        race.value != null && ` · ${quantity(race.value, race.unit)}${interval} on fresh launches`,
        " · ",
        race.is_settled ? stateLabel("settled") : stateLabel("unknown", "not settled"),
        ` after ${race.launches} launches`,
      ),
    heatFigure(race),
    el("p", keyNotes(race)),
    folded("The winner, and the cells that cannot be told from it", among("winner", "tied"), false),
    folded("Cells that are out", among("out"), !race.winner),
    folded("The rest", among("unknown", "worse", "untried"), false),
  );
}

function raceSections({ comparison, run }) {
  return (comparison?.best ?? []).map((race) => raceView(race, run.configs.length > 1));
}
