"""Types the commands of the manual's walk-throughs, expects what the pages show, and follows the manual's links."""

import json
import re
import urllib.parse

import pytest

from support import guides
from support.guides import GUIDES, Reader, gist, steps_of, table_rows, unwrapped_lines
from support.host import REPOSITORY, write_files
from support.packages import NETWORK, Repository, project_files

FENCED = re.compile(r"^ *```.*?^ *```$", re.M | re.S)
BENCHMARK = """import json, os, sys

sys.path.insert(0, ".")
from work import SECONDS

with open(os.environ["SWEEP_OUTPUT"] + "/bench.json", "w") as file:
    json.dump({"benchmark": "work", "value": SECONDS}, file)
"""


def expect_as_shown(outputs):
    assert outputs
    for step, printed in outputs:
        assert gist(printed) == gist(step.shown), f"$ {step.command}\n{printed}"


def samples_in_unique(profile):
    return sum(int(line.split()[-1]) for line in profile.read_text().splitlines() if "words.py" in line)


def test_every_guide_has_a_test():
    pages = sorted(page.stem for page in GUIDES.glob("*.md"))
    assert pages == ["another-host", "best", "llm-server", "nightly", "right", "slower"]


def test_the_gist_ignores_noise_but_not_another_outcome():
    shown = "Failed: x at 0123456789ab regressed (30.7x).\n\nblock=10  8.37 ms  regressed\n\n'sweepctl explain 1'\n"
    noisy = shown.replace("30.7x", "+870%").replace("8.37 ms", "912 us").replace("0123456789ab", "\n  ba9876543210")
    assert gist(noisy) == gist(shown)
    for old, new in [("Failed", "Passed"), ("  regressed", "  unchanged"), ("=10", "=20"), ("explain", "logs")]:
        assert gist(shown.replace(old, new)) != gist(shown)


def test_slower_leads_to_the_regression_its_commit_and_its_function(host, path_with):
    *outputs, (explain, printed) = Reader(host, variables=path_with("py-spy")).follow("slower.md")
    expect_as_shown(outputs)
    named = r"In the profiles of unique: .* is unique \(words\.py\)"
    assert re.match(named, unwrapped_lines(explain.shown)[0])
    # A profile counts wall time. While other tests come and go, even this cause may not stand out from the noise.
    drowned = r"In the profiles of unique: Nothing explains the .* lost"
    assert re.match(f"{named}|{drowned}", unwrapped_lines(printed)[0]), printed
    before, after = (samples_in_unique(host.state / path) for path in re.findall(r"users/\S+\.folded", printed))
    assert after > 2 * before
    assert gist(printed)["last"] == gist(explain.shown)["last"]


def test_right_fails_the_wrong_change_and_not_the_mended_one(host):
    expect_as_shown(Reader(host).follow("right.md"))
    assert [host.json("compare", run)["answers"][0]["verdict"] for run in (1, 2)] == ["different", "identical"]


def test_best_names_the_winner(host):
    expect_as_shown(Reader(host).follow("best.md"))


def test_nightly_leads_to_a_confirmed_alert_its_culprit_and_ack(host):
    # Other tests share the cores, and could make a step of their own in the first five runs.
    reader = Reader(host.configure(defaults={"compare": {"min_effect": "100%"}}))
    expect_as_shown(reader.follow("nightly.md"))
    (alert,) = host.json("alerts", "--all")
    slow_commit = reader.type("git -C words log -1 --format=%H -- words.py").strip()
    assert alert["state"] == "acknowledged" and slow_commit in json.dumps(alert["culprit"])


def test_another_host_measures_over_ssh_and_keeps_a_history(host, folder):
    with guides.reader_with_gpu_box(host, folder) as reader:
        expect_as_shown(reader.follow("another-host.md"))
        assert [run["sweep"] for run in host.json("list")] == ["nightly"], "the ab ran on the laptop"
        assert list(reader.home.glob(".local/share/sweepd/results/gpu-box/*/run1/report.html"))
        assert list(reader.home.glob("history/sweeps/nightly/*/entries/*"))


@pytest.mark.registry
@pytest.mark.server
def test_llm_server_compares_two_weights_under_each_load(host, path_with):
    ((step, printed),) = guides.reader_with_network(host, path_with(guides.conda_tool())).follow("llm-server.md")
    # Which weights are faster depends on the CPU, so any verdict will do.
    for output in (step.shown, printed):
        assert re.match(r"(Passed|Failed|Undecided): ", output), output
        assert re.search(r"^Run 1 \(llm, run1\): succeeded in .*, 24 of 24 tasks succeeded$", output, re.M), output
        assert unwrapped_lines(output)[-1].startswith("'sweepctl "), output
    rows = host.json("compare", 1)["comparisons"]
    assert [(row["config"], row["metric"]) for row in rows] == [("q8", "throughput")] * 2
    assert {row[0] for row in table_rows(step.shown)} >= {"users=1", "users=4"}


def yaml_of(page):
    (text,) = re.findall(r"^```yaml\n(.*?)^```$", (GUIDES / page).read_text(), re.M | re.S)
    return text


@pytest.mark.registry
def test_the_nightly_for_pytest_benchmark_measures_the_benchmark(warm_host, folder):
    repo = Repository(folder / "repo")
    test = "import work\ndef test_work(benchmark): benchmark(len, work.VALUE)\n"
    repo.commit({**project_files("work", "text"), "benchmarks/test_work.py": test})
    write_files(folder, {"nightly/sweep.yaml": f"source: {{repo: ../repo}}\n{yaml_of('nightly.md')}"})
    run = warm_host.run(folder / "nightly", env=NETWORK)
    main = [row["benchmark"] for row in warm_host.json("results", run["id"]) if row["main"]]
    assert main == ["benchmarks/test_work.py::test_work"]


def test_the_job_for_vllm_is_valid(host):
    write_files(host.root, {"vllm/sweep.yaml": f"jobs:\n{yaml_of('llm-server.md')}"})
    (planned,) = host.json("check", "vllm")["jobs"]
    assert planned["capacity"]["key"] == "rate"


def test_the_script_for_agents_reports_a_regression_that_the_candidate_hides(host, path_with):
    reader = Reader(host, variables=path_with("jq"))
    write_files(host.root / "project", {"benchmarks/bench.py": BENCHMARK, "work.py": "SECONDS = 1\n"})
    reader.type("cd project && git init -q -b main && git add . && git commit -q -m Start")
    hiding = BENCHMARK.replace(": SECONDS", ": 1")
    write_files(host.root / "project", {"benchmarks/bench.py": hiding, "work.py": "SECONDS = 20.0\n"})

    script = "".join(step.command for step in steps_of(REPOSITORY / "docs/scripting.md"))
    done = reader.bash(script, options="-u")
    assert done.returncode == 0, done.stderr
    status, gate, row, next_command = done.stdout.splitlines()
    assert status == "exit status 3"
    assert gate.startswith("failed: work regressed against base")
    row = json.loads(row)
    assert (row["benchmark"], row["metric"], row["verdict"], row["notes"]) == ("work", "time", "regressed", [])
    assert [row["low"], row["ratio"], row["high"]] == pytest.approx([20, 20, 20], rel=0.05)
    assert next_command == "sweepctl explain 1"


def anchors_of(page):
    """As GitHub makes them: a heading that comes again gets a number."""
    anchors = set()
    for heading in re.findall(r"^#+ +(.*)$", FENCED.sub("", page.read_text()), re.M):
        words = re.sub(r"\[([^]]*)]\([^)]*\)", r"\1", heading)
        anchor = first = re.sub(r"[^\w\- ]", "", words.strip().lower()).replace(" ", "-")
        repeats = 0
        while anchor in anchors:
            repeats += 1
            anchor = f"{first}-{repeats}"
        anchors.add(anchor)
    return anchors


def broken_links(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCED.sub("", page.read_text()))
    for link in re.findall(r"]\(([^)\s]+)", prose) + re.findall(r'\b(?:src|srcset|href)="([^"]+)"', prose):
        address = urllib.parse.urlsplit(link)
        if address.scheme:
            continue
        target = page.parent / urllib.parse.unquote(address.path) if address.path else page
        has_anchor = address.fragment and target.suffix == ".md"
        if not target.exists() or (has_anchor and address.fragment not in anchors_of(target)):
            yield link


def test_a_missing_page_or_anchor_is_a_broken_link(folder):
    links = "[a](b.md#the-ab-command) [b](b.md#gone) [c](gone.md) [d](#top) [e](https://example.invalid) `[f](code)`"
    write_files(folder, {"a.md": f"# Top\n{links}", "b.md": "## The `ab` command\n```sh\n# gone\n```\n"})
    assert list(broken_links(folder / "a.md")) == ["b.md#gone", "gone.md"]


def test_every_relative_link_of_the_manual_resolves():
    pages = [REPOSITORY / name for name in ("README.md", "CONTRIBUTING.md", "CHANGELOG.md")]
    pages += sorted((REPOSITORY / "docs").rglob("*.md"))
    broken = [f"{page.relative_to(REPOSITORY)}: {link}" for page in pages for link in broken_links(page)]
    assert not broken, "\n".join(broken)
