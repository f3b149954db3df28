// The dashboard's list of past runs: what each found, apart from whether it ran.

const RUNS_AT_ONCE = 30;
const FOUND_CHOICES = { failed: "Gate failed", undecided: "Undecided", passed: "Passed", "no-baseline": "No baseline" };

/** A finding is work for the host. So they are asked for one at a time, and kept until they may have changed. */
class Findings {
  constructor() {
    this.alerts = [];
    this.lastEnd = "";
    this.turn = Promise.resolve();
  }

  /** Whatever may change what an earlier run is taken to have found. */
  note(runs, alerts) {
    this.alerts = alerts.filter(isOpenAlert);
    this.lastEnd = d3.max(runs, (run) => run.ended_at) ?? "";
  }

  async fetch(run) {
    const alerts = this.alerts.filter((alert) => alert.sweep === run.sweep).map(({ id, state }) => [id, state]);
    const stamp = JSON.stringify([run.ended_at, alerts]);
    const key = `finding ${run.id}`;
    const kept = JSON.parse(sessionStorage.getItem(key));
    // A later run may have settled a suspicion.
    if (kept?.stamp === stamp && (kept.finding?.gate !== "undecided" || kept.lastEnd === this.lastEnd))
      return kept.finding;
    const finding = await get(`runs/${run.id}/finding`);
    sessionStorage.setItem(key, JSON.stringify({ stamp, lastEnd: this.lastEnd, finding }));
    return finding;
  }

  of(run) {
    this.turn = this.turn.then(() => this.fetch(run)).catch((error) => ({ name: "not known", summary: error.message }));
    return this.turn;
  }

  /** It fills itself in. `then` is given the finding. */
  view(run, then) {
    const holder = el("div.finding", el("span.faint", run.ended_at ? "…" : ""));
    if (!run.ended_at) return holder;
    this.of(run).then((finding) => {
      fill(holder, finding && [stateLabel(finding.gate ?? "search", finding.name), el("small", finding.summary)]);
      then?.(finding);
    });
    return holder;
  }
}

const findings = new Findings();

function isOpenAlert(alert) {
  return alert.state === "open" || alert.state === "confirmed";
}

function runLink(id) {
  return el("a", { href: `/runs/${id}` }, `Run ${id}`);
}

function sweepOfRun(run) {
  const priority = run.priority === "normal" ? "" : ` · ${run.priority} priority`;
  return [run.sweep, el("small", `${run.label} · ${run.user}${priority}`)];
}

class PastRuns {
  /** `onFilter` is called when the reader has changed what is to be shown. */
  constructor(onFilter) {
    const state = linkState();
    const choice = (name, choices) => {
      const options = Object.entries(choices).map(([value, text]) => el("option", { value }, text));
      const select = el("select", { "aria-label": name }, options);
      select.value = Object.hasOwn(choices, state.get(name)) ? state.get(name) : "";
      return select;
    };
    const label = "Filter by sweep, label or user";
    this.search = el("input", { type: "search", placeholder: label, "aria-label": label, value: state.get("q") ?? "" });
    this.found = choice("found", { "": "Any finding", ...FOUND_CHOICES });
    this.state = choice("state", { "": "Any state", succeeded: "Succeeded", failed: "Failed", cancelled: "Cancelled" });
    const oninput = () => {
      keepInLink({ q: this.search.value, found: this.found.value, state: this.state.value });
      this.limit = RUNS_AT_ONCE;
      onFilter();
    };
    this.controls = el("div.controls", { oninput }, this.search, this.found, this.state);
    this.element = el("div");
    this.limit = RUNS_AT_ONCE;
  }

  isOfSearch(run) {
    const text = `${run.sweep} ${run.label} ${run.user}`;
    return hasWords(text, this.search.value) && [run.state, ""].includes(this.state.value);
  }

  isWanted(finding) {
    return !this.found.value || finding?.gate === this.found.value;
  }

  /** `cellsOf` is given a run and the view of its finding. A row shows once that is known to be wanted. */
  filteredTable(headings, runs, cellsOf, tellCount) {
    const count = () => tellCount?.(rows.filter((row) => !row.hidden).length);
    const show = (at) => (finding) => {
      rows[at].hidden = !this.isWanted(finding);
      count();
    };
    const view = table(
      headings,
      runs.map((run, at) => cellsOf(run, findings.view(run, show(at)), at)),
    );
    const rows = [...view.querySelectorAll("tbody tr")];
    for (const row of rows) row.hidden = Boolean(this.found.value);
    count();
    return view;
  }

  draw(runs) {
    const matching = runs.filter((run) => run.ended_at && this.isOfSearch(run));
    const shown = matching.slice(0, this.limit);
    const count = el("span.faint", { role: "status" });
    const tellCount = (visible) =>
      fill(
        count,
        this.found.value ? `${visible} of the latest ${shown.length} match` : `${visible} of ${matching.length} shown`,
      );
    const cells = (run, found) => [
      runLink(run.id),
      sweepOfRun(run),
      found,
      stateLabel(run.state),
      moment(run.submitted_at),
      duration(run.elapsed),
    ];
    const headings = ["Run", "Sweep", "Found", "State", "Submitted", "Took"];
    const view = this.filteredTable(headings, shown, cells, tellCount);
    const onclick = () => {
      this.limit += RUNS_AT_ONCE;
      this.draw(runs);
    };
    const older = shown.length < matching.length && el("button", { onclick }, "Older runs");
    refill(this.element, section("Past runs", el("div.stacks", view), el("div.controls", count, older)));
  }
}
