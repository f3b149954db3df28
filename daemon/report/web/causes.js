// Why a benchmark changed, from its profiles.

function signedTime(seconds) {
  return `${seconds < 0 ? "−" : "+"}${quantity(Math.abs(seconds), "s")}`;
}

function changeText({ name, before, after }) {
  return `${name}: ${quantity(before, "s")} to ${quantity(after, "s")} (${signedTime(after - before)})`;
}

function causeTable({ causes, remainder }) {
  const why = (cause) => {
    if (cause.replaces) return `replaced ${cause.replaces}`;
    if (!cause.why.endsWith("-calls")) return cause.why;
    return `${cause.why.replace("-", " ")}: ${[cause.calls_before, cause.calls_after].map(Math.round).join(" to ")}`;
  };
  const rows = causes.map((cause) => [
    el("span", { title: cause.full_name }, cause.name, cause.operator && el("small", `in ${cause.operator}`)),
    why(cause),
    quantity(cause.before, "s"),
    quantity(cause.after, "s"),
    signedTime(cause.after - cause.before),
    cause.share == null ? "" : `${Math.round(100 * cause.share)}%`,
  ]);
  rows.push(["All the rest", "", "", "", signedTime(remainder), ""]);
  return causes.length > 0 && table(["Cause", "Why", "Before", "After", "Change", "Share"], rows);
}

function kernelBars({ kernels, per }) {
  const longest = Math.max(...kernels.flatMap((kernel) => [kernel.before, kernel.after]));
  const bar = (side, seconds) =>
    el("div", el(`span.${side}`, { style: `width:${(78 * seconds) / longest}%` }), quantity(seconds, "s"));
  const line = (kernel) => [
    el("div.label", { title: changeText(kernel) }, kernel.name),
    el("div.pair", bar("before", kernel.before), bar("after", kernel.after)),
  ];
  const caption = `Each kernel's time in a ${per}: before in grey, and after in blue below it`;
  return kernels.length > 0 && el("figure", el("figcaption", caption), el("div.kernels", kernels.map(line)));
}

/** Frames come parents first. One is as wide as on its slower side, so that what is gone shows too. */
function flameTree(frames) {
  const open = [];
  for (const frame of frames) {
    open.length = frame.depth;
    const node = { ...frame, children: [] };
    open.at(-1)?.children.push(node);
    open.push(node);
  }
  const measure = (node) => {
    const within = node.children.reduce((sum, child) => sum + measure(child), 0);
    node.width = Math.max(node.before, node.after, within);
    return node.width;
  };
  measure(open[0]);
  return open[0];
}

function flameGraph({ flame }) {
  if (flame.length < 2) return null;
  const root = flameTree(flame);
  const largest = Math.max(...flame.map((frame) => Math.abs(frame.after - frame.before)), 0.05 * root.width);
  const picture = el("div.flame");
  const readout = el("small", { role: "status" }, changeText(root));
  const draw = (node, parentWidth, top) => {
    const change = node.after - node.before;
    const tint = `var(--${change > 0 ? "bad" : "accent"}) ${Math.round((55 * Math.abs(change)) / largest)}%`;
    const tell = () => fill(readout, changeText(node));
    const attributes = {
      style: `background:color-mix(in srgb, ${tint}, var(--page))`,
      title: changeText(node),
      onmouseenter: tell,
      onfocus: tell,
      onclick: () => zoom(node === top ? root : node),
    };
    return el(
      "div",
      { style: `width:${(100 * node.width) / parentWidth}%` },
      el("button", attributes, node.name),
      el(
        "div.callees",
        node.children.map((child) => draw(child, node.width, top)),
      ),
    );
  };
  const zoom = (top) => fill(picture, draw(top, top.width, top));
  zoom(root);
  const caption = "Callers above, callees below. Red got slower and blue faster. A click zooms in, and a second out.";
  return el("figure", el("figcaption", caption), picture, readout);
}

function causesOf({ explanation, run }) {
  return el(
    "div.causes",
    el("p", el("b", explanation.summary)),
    explanation.warnings.map((warning) => el("p.notice", `Warning: ${warning}.`)),
    causeTable(explanation),
    kernelBars(explanation),
    flameGraph(explanation),
    explanation.notes.map((note) => el("p.faint", `Note: ${note}.`)),
    el("p.faint", `Run ${run} recorded the profiles. "sweepctl status ${run}" says where they are.`),
  );
}

/** Gives each row its latest explanation, and returns those that have no row. */
function attachExplanations({ benchmarks, run }) {
  const keys = ["config", "job", "cell", "benchmark", "variant", "metric"];
  return run.explanations.filter((one) => {
    if (!one.explanation) return false;
    const row = benchmarks.find((row) => one.run !== run.id && keys.every((key) => row[key] === one[key]));
    if (row) row.explained = one;
    return !row;
  });
}

function explanationSections(data) {
  return attachExplanations(data).map((one) => section(`Why ${one.benchmark} changed`, causesOf(one)));
}
