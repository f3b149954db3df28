// What the configs computed, against the baseline's answers.

function printedView({ config, lines }, baseline) {
  const text = lines.map((line) => `${line.startsWith("-") ? baseline : config}: ${line.slice(1)}`).join("\n");
  return [
    el("p", `The output of ${config} differs from that of ${baseline}, in every round:`),
    el("pre", { tabindex: 0 }, text),
  ];
}

/** Of the arrays, whose differences are known in units of their type's rounding. */
function answersFigure(answers) {
  const measured = answers.filter((answer) => answer.rms > 0).slice(0, 6);
  const item = ({ config, name, verdict, rms, worst }) => ({
    name: [name, el("small", configLabel(config))],
    value: rms,
    low: rms,
    high: Math.max(rms, worst ?? 0),
    colour: styleOf(verdict)[0],
    result: stateLabel(verdict),
  });
  const caption =
    "How far each array is from the baseline's, in roundings of its type: typically, and up to its worst value.";
  const options = { lines: [{ value: 1, label: "1 rounding", colour: "faint" }], text: placeText, isLogarithmic: true };
  return measured.length > 0 && el("div.lead", intervalFigure(caption, measured.map(item), options));
}

function answerSection({ comparison }) {
  const { answers = [], printed = [], baseline } = comparison ?? {};
  if (!answers.length && !printed.length) return null;
  const shown = answers.slice(0, 200);
  const rows = shown.map(({ config, job, cell, name, verdict, note }) => [
    stateLabel(verdict),
    name,
    [configLabel(config), ` ${job}${cell && `[${cell}]`}`],
    el("span.wraps", note),
  ]);
  const withLines = [...printed, ...shown.filter((answer) => answer.lines.length > 0)];
  return section(
    "Answers",
    answersFigure(answers),
    rows.length > 0 && el("div.stacks", table(["Verdict", "Answer", "Of", "Note"], rows)),
    answers.length > shown.length && el("p.faint", `And ${answers.length - shown.length} more, none of them worse.`),
    withLines.map((answer) => printedView(answer, baseline)),
  );
}
