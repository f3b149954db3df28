// The dashboard: the sweeps, the queue and past runs at /, a sweep at /sweeps/ID, and each run's log and report at /runs/ID.

const POLL_MILLISECONDS = 1000;
const RUNS_FILTERED = 2000;
const LOG_KEPT = 100000;
const trouble = el("p.notice", { role: "alert" });

async function get(path, query = {}) {
  const response = await fetch(`/api/${path}?${new URLSearchParams(query)}`);
  if (!response.ok) throw Object.assign(new Error(await response.text()), { isLasting: response.status !== 503 });
  return response.json();
}

/** Until `step` returns true. A hidden page asks for nothing, as the host is measuring. */
async function repeat(step) {
  try {
    const isDone = !document.hidden && (await step());
    fill(trouble);
    if (isDone) return;
  } catch (error) {
    fill(trouble, error.isLasting ? error.message : `No answer (${error.message}). Trying again.`);
    if (error.isLasting) return;
  }
  setTimeout(() => repeat(step), POLL_MILLISECONDS);
}

/** Keeps the keyboard's place, if that was on a link. */
function refill(node, ...children) {
  const focused = node.contains(document.activeElement) && document.activeElement.href;
  fill(node, children);
  if (focused) [...node.querySelectorAll("a")].find((link) => link.href === focused)?.focus();
}

function progressView(run) {
  const left = run.time_left != null && `about ${duration(run.time_left)} left`;
  const starts = run.starts_in != null && `starts in about ${duration(run.starts_in)}`;
  const bar = el("progress", { max: run.tasks_total || 1, value: run.tasks_done, "aria-label": "Tasks done" });
  return [
    bar,
    el(
      "small",
      [`${run.tasks_done} of ${run.tasks_total} tasks`, left, starts, run.activity].filter(Boolean).join(" · "),
    ),
  ];
}

function headlineOf({ queue, held }, alerts) {
  const running = queue.find((run) => run.state === "running");
  const headline = held
    ? "The queue is held."
    : running
      ? `Run ${running.id} of ${running.sweep} is running.`
      : "Nothing is queued or running.";
  return alerts.length ? `${alerts.length} alert${alerts.length > 1 ? "s are" : " is"} open. ${headline}` : headline;
}

function queueView({ queue, held, outbox }) {
  const uploads = outbox.map((upload) => [`Run ${upload.run}`, upload.target, upload.state, upload.reason]);
  return [
    (held || queue.length > 0) && el("h2", "Queue"),
    el("p.notice", held),
    queue.length > 0 &&
      table(
        ["Run", "Sweep", "State", "Progress"],
        queue.map((run) => [runLink(run.id), sweepOfRun(run), stateLabel(run.state), progressView(run)]),
      ),
    uploads.length > 0 && section("Uploads to deliver", table(["Run", "Target", "State", "Reason"], uploads)),
  ];
}

function noRunsView() {
  return el("p", "There are no runs yet. Start one with ", el("code", "sweepctl init demo && sweepctl run demo"), ".");
}

function showHome(content) {
  const [headline, sweeps, queue, filters] = [el("h1"), el("div.stacks"), el("div"), el("div")];
  let [shown, runs, cards] = ["", [], []];
  const draw = () => {
    if (!runs.length) return fill(past.element, noRunsView());
    if (!filters.firstChild) fill(filters, past.controls);
    refill(
      sweeps,
      sweepsView(
        cards.filter(({ latest }) => past.isOfSearch(latest)),
        past,
      ),
    );
    past.draw(runs);
  };
  const past = new PastRuns(draw);
  fill(content, headline, queue, filters, sweeps, past.element);
  repeat(async () => {
    const [status, latest, alerts] = await Promise.all([
      get("status"),
      get("runs", { limit: RUNS_AT_ONCE }),
      get("alerts"),
    ]);
    fill(headline, headlineOf(status, alerts));
    refill(queue, queueView(status));
    const states = JSON.stringify([latest, alerts, status.queue].flat().map((one) => [one.id, one.state]));
    if (states === shown) return;
    [runs, cards] = await Promise.all([get("runs", { limit: RUNS_FILTERED }), get("sweeps")]);
    findings.note(runs, alerts);
    draw();
    shown = states;
  });
}

class LogView {
  constructor(run, position) {
    this.run = run;
    this.position = position;
    this.decoder = new TextDecoder();
    this.element = el("pre.log", { tabindex: 0, "aria-label": "Log" });
  }

  /** Whether there is more already. */
  async advance() {
    const page = await get(`runs/${this.run}/logs`, this.position);
    const box = this.element;
    const wasAtEnd = box.scrollTop + box.clientHeight >= box.scrollHeight - 4;
    for (const piece of page.pieces) {
      const text = this.decoder.decode(
        Uint8Array.from(atob(piece.data), (byte) => byte.charCodeAt(0)),
        { stream: true },
      );
      if (piece.step !== this.step) box.append(el("b", `${box.firstChild ? "\n" : ""}==> ${piece.title} <==\n`));
      box.append(logText(text));
      this.step = piece.step;
    }
    const isLive = "tail" in this.position;
    while (isLive && box.childNodes.length > 1 && box.textContent.length > LOG_KEPT) box.firstChild.remove();
    if (isLive && wasAtEnd) box.scrollTop = box.scrollHeight;
    this.position = { ...this.position, step: page.step, offset: page.offset };
    return page.more;
  }
}

/** A button that does one thing at a time, and says beside itself why it could not. */
function actionButton(text, action) {
  const failure = el("p.notice", { role: "alert" });
  let isBusy = false;
  const onclick = async ({ target }) => {
    if (isBusy) return;
    isBusy = true;
    fill(failure);
    await action(target).catch((error) => fill(failure, error.message));
    isBusy = false;
  };
  return el("div", el("p", el("button", { onclick }, text)), failure);
}

function wholeLogSection(run) {
  const log = new LogView(run, {});
  const button = actionButton("Show the log from its start", async (self) => {
    self.hidden = !(await log.advance()) || !(await log.advance());
    fill(self, "Show more");
    if (self.hidden) log.element.focus();
  });
  return section("Log", log.element, button);
}

/** A report is work for the host, so it is made again only when asked, and when the run's state changes. */
function showRun(content, name) {
  let run = name;
  let state = null;
  let log = null;
  const [header, progress, live, results] = [el("div"), el("div"), el("div"), el("div")];
  const load = async () => {
    const data = await get(`runs/${run}/report`, location.search);
    ({ id: run, state } = data.run);
    const asked = Object.fromEntries(new URLSearchParams(location.search));
    data.fetchMetric = (metric) => get(`runs/${run}/report`, { ...asked, metric });
    whileLive.hidden = Boolean(data.run.ended_at);
    fill(header, reportHeader(data));
    fill(results, reportSections(data), whileLive.hidden && wholeLogSection(run));
    if (whileLive.hidden) whileLive.remove();
    return whileLive.hidden;
  };
  const whileLive = el("div", { hidden: "" }, progress, live, actionButton("Refresh the results", load));
  fill(content, header, whileLive, results);
  repeat(async () => {
    if (!state && (await load())) return true;
    const status = await get("status");
    const now = status.queue.find((one) => one.id === run);
    if (now?.state !== state) return load();
    fill(progress, el("p.notice", status.held && `The queue is held: ${status.held}`), progressView(now));
    if (!log && now.step) {
      log = new LogView(run, { step: now.step, tail: LOG_KEPT });
      fill(live, section("Live log", log.element));
    }
    await log?.advance();
  });
}

{
  // The cookie has taken its place, and a link that someone copies from the address bar should not carry it.
  const address = new URL(location);
  address.searchParams.delete("token");
  history.replaceState(null, "", address);

  const content = el("div");
  const [, kind, run] = location.pathname.split("/");
  fill(
    document.querySelector("main"),
    el("nav", el("a", { href: "/" }, run ? "← All sweeps and runs" : "sweepd")),
    trouble,
    content,
  );
  if (!run) showHome(content);
  else if (kind === "sweeps") showSweep(content, run);
  else showRun(content, run);
}
