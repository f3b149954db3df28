"""`sweepctl ab`, with stand-in figures. test_ab_projects.py times real code."""

import json
import subprocess
from pathlib import Path

import pytest
import yaml

from support.host import BIN, REPOSITORY, SYSTEM_PATH, SYSTEM_PYTHON, job, write_files
from support.packages import Repository, project_files, stamps_below
from support.services import GITHUB_JOB

BENCH = """#!/bin/sh
value=$(cat "$(dirname "$(readlink -f "$0")")/../value")
echo "{\\"benchmark\\": \\"x\\", \\"value\\": $value}" > "$SWEEP_OUTPUT/r.json"
"""
IMPORTING = """import json, os, lib
json.dump({"benchmark": "x", "value": lib.VALUE}, open(os.environ["SWEEP_OUTPUT"] + "/r.json", "w"))
"""


@pytest.fixture
def repo(folder):
    made = Repository(folder / "my repo")
    write_files(made.path, {"bin/bench": BENCH})
    (made.path / "bin/bench").chmod(0o755)
    made.commit(
        {"value": "1", "src/lib/__init__.py": "VALUE = 1", "b/bench.py": IMPORTING, ".gitignore": "*.so\ndata\n"}
    )
    write_files(made.path, {"value": "2", "src/lib/__init__.py": "VALUE = 2"})
    return made


def ab(host, repo, *words, cwd="", **options):
    return host.ctl("ab", *words, cwd=repo.path / cwd, **options)


def values(host):
    return {row["config"]: row["value"] for row in host.json("results", "last") if row["benchmark"] == "x"}


def test_it_ends_with_the_verdict_the_report_and_the_next_command(host, repo):
    before = stamps_below(repo.path)
    text = ab(host, repo, "main", "--fail-on-regression", "--", "./bench", cwd="bin", expect=3).stdout
    assert "Against base: 1 regressed." in text and "wall time and its memory" not in text
    assert text.splitlines()[-2:] == [
        "'sweepctl bisect --commits 1 base head' finds the commit behind it.",
        "'sweepctl explain 1' names the code.",
    ]
    assert "<html" in Path(text.split("The report is ")[1].splitlines()[0]).read_text()
    assert values(host) == {"base": 1, "head": 2}
    assert host.json("bisect", "--commits", 1, "base", "head")["outcome"] == "found"
    assert stamps_below(repo.path) == before


def test_without_results_it_compares_time_and_memory_and_says_so(host, repo):
    text = ab(host, repo, "main", "--rounds", 2, "--", "true").stdout
    assert "wall_time" in text and "max_rss" in text and "compares its wall time and its memory" in text


def test_several_words_are_no_script_and_both_sides_have_paths_of_one_length(host, repo, folder):
    seen = folder / "seen"
    words = ["sh", "-c", 'echo "$1|$PWD" >> "$0"', seen, "a  $b; *"]
    run = json.loads(ab(host, repo, "main", "--rounds", 1, "--json", "--", *words).stdout)
    (said, one), (_, other) = (line.split("|") for line in seen.read_text().splitlines())
    assert run["configs"] == ["base", "head"] and said == "a  $b; *" and one != other and len(one) == len(other)


def test_three_dots_mean_the_merge_base(host, repo):
    repo.git("checkout", "-qb", "topic")
    repo.commit({})
    repo.git("checkout", "-q", "main")
    repo.commit({"value": "5"})
    for words in (["main...", "topic"], ["main...topic"]):
        ab(host, repo, *words, "--rounds", 1, "--", "bin/bench")
        assert values(host) == {"base": 1, "head": 2}
    repo.git("checkout", "-q", "topic")
    write_files(repo.path, {"value": "3"})
    ab(host, repo, "main...", "--rounds", 1, "--", "bin/bench")
    assert values(host) == {"base": 1, "head": 3}


def test_two_sides_that_are_the_same_tree_are_called_that(host, repo):
    repo.git("stash", "-q")
    repo.git("commit", "-q", "--allow-empty", "-m", "Nothing")
    assert "base and head are the same tree" in ab(host, repo, "HEAD~", "--rounds", 1, "--", "true").stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["mian", "--", "true"], "base: {} has no branch, tag or commit 'mian'; did you mean 'main'?"),
        (["main", "nowhere", "--", "true"], "head: {} has no branch, tag or commit 'nowhere'"),
        (["main"], "give either a command"),
        (["main", "--rounds", "9..2", "--", "true"], "such as 6 or 4..20"),
        (["main", "--env", "current", "--build", "pip install -e .", "--", "true"], "each side over the other"),
    ],
)
def test_a_mistake_is_refused_with_its_side(host, repo, words, message):
    assert message.format(repo.path) in host.refusal("ab", *words, cwd=repo.path)


def test_a_folder_outside_git_is_refused(host):
    assert "is not inside one" in host.refusal("ab", "main", "--", "true")


def test_a_failure_names_its_side_and_its_cause(host, repo):
    fails_on = 'test "$(cat value)" != {} || {{ echo no good; exit 7; }}'.format
    text = ab(host, repo, "main", "--build", fails_on(2), "--", "true", expect=1).stdout
    assert "head (WORKTREE) does not build: source.build: exit 7: no good" in text
    assert "base (main) fails: exit 7: no good" in ab(host, repo, "main", "--", fails_on(1), expect=1).stdout


@pytest.mark.parametrize(
    "way",
    ["PATH", "a link on PATH", "an argument", "a script", "PYTHONPATH", "its own PYTHONPATH", "~", "HOME", "a flag"],
)
def test_a_path_into_the_callers_tree_leads_each_side_to_its_own(host, repo, folder, way):
    (folder / "links").mkdir()
    (folder / "links/bench").symlink_to(repo.path / "bin/bench")
    write_files(repo.path, {"data": "ignored"})
    variables, command = {
        "PATH": ({"PATH": f"{repo.path}/bin:{SYSTEM_PATH}"}, ["bench"]),
        "a link on PATH": ({"PATH": f"{folder}/links:{SYSTEM_PATH}"}, ["bench"]),
        "an argument": ({}, ["sh", repo.path / "bin/bench"]),
        "a script": ({}, [f"cat '{repo.path}/data' && '{repo.path}/bin/bench'"]),
        "~": ({"HOME": str(folder)}, ["~/my repo/bin/bench"]),
        "HOME": ({"HOME": str(folder)}, ['cd "$HOME/my repo" && bin/bench']),
        "a flag": ({}, ["env", f"-C{repo.path}/bin", "./bench"]),
        "PYTHONPATH": ({"PYTHONPATH": "src"}, ["python3", "b/bench.py"]),
        "its own PYTHONPATH": ({}, [f'PYTHONPATH="{repo.path}/src" python3 b/bench.py']),
    }[way]
    ab(host, repo, "main", "--rounds", 1, "--", *command, env=variables)
    assert values(host) == {"base": 1, "head": 2}


def test_each_side_builds_in_its_own_checkout_and_uses_what_it_built(host, repo):
    write_files(repo.path, {"data": "echo stale; exit 1"})
    before = stamps_below(repo.path)
    build = f"cd '{repo.path}' && echo \"echo $(cat value) > value; bin/bench\" > '{repo.path}/data'"
    ab(host, repo, "main", "--rounds", 1, "--build", build, "--", "sh", repo.path / "data")
    assert values(host) == {"base": 1, "head": 2} and stamps_below(repo.path) == before


def test_a_way_into_the_callers_tree_that_may_be_data_is_warned_of(host, repo):
    def warnings(*words):
        return ab(host, repo, "main", "--rounds", 1, *words).stderr

    write_files(
        repo.path, {"data": "", "sweep.yaml": "env: {backend: none}\njobs: [{name: j, run: 'ls \"$SWEEP_DIR\"'}]"}
    )
    assert "your own tree" not in warnings("--", repo.path / "bin/bench")
    assert f"variable SRC names {repo.path} in your own tree" in warnings("--var", f"SRC={repo.path}", "--", "true")
    assert f"job bench names {repo.path}/data in your own tree" in warnings("--", "cat", repo.path / "data")
    assert f"job j names {repo.path} in your own tree" in warnings("--sweep", ".")


@pytest.fixture
def venv(repo):
    """Active, and inside the repository."""
    prefix = repo.path / ".venv"
    subprocess.run([SYSTEM_PYTHON, "-m", "venv", "--without-pip", prefix], check=True)
    write_files(prefix, {".gitignore": "*"})
    return next(prefix.glob("lib/*/site-packages")), {"VIRTUAL_ENV": str(prefix), "PATH": f"{prefix}/bin:{SYSTEM_PATH}"}


FINDER = """import sys, importlib.util
class Finder:
    def find_spec(name, path=None, target=None):
        return importlib.util.spec_from_file_location(name, "{}/src/lib/__init__.py") if name == "lib" else None
sys.meta_path.append(Finder)
"""


@pytest.mark.parametrize("kind", ["a path file", "an import hook", "a copy", "another worktree"])
def test_an_install_in_the_current_environment_is_redirected(host, repo, venv, kind):
    site, variables = venv
    repo.git("stash", "-q")
    repo.commit({"pyproject.toml": "[project]\nname = 'lib'\n"})
    repo.git("stash", "pop", "-q")
    installed = {
        "a path file": {"lib.pth": f"{repo.path}/src\n"},
        "an import hook": {"lib.pth": "import finder\n", "finder.py": FINDER.format(repo.path)},
        "a copy": {"lib/__init__.py": "VALUE = 9"},
        "another worktree": {"lib.pth": f"{repo.path.parent}/linked/src\n"},
    }
    repo.git("worktree", "add", "-q", "../linked")
    write_files(site, {**installed[kind], "only_here.py": ""})
    command = "python -c 'import only_here' && python b/bench.py"
    ab(host, repo, "main", "--env", "current", "--rounds", 1, "--", command, env=variables)
    assert values(host) == {"base": 1, "head": 2}


def test_an_installed_module_gives_way_to_the_projects_but_not_to_a_mere_script(host, repo, venv):
    site, variables = venv
    repo.git("rm", "-rqf", "src")
    repo.commit({"pyproject.toml": "[project]\nname = 'lib'\n", "lib.py": "VALUE = 1"})
    write_files(repo.path, {"lib.py": "import other\nVALUE = other.VALUE", "other.py": "VALUE = 8"})
    write_files(site, {"lib.py": "VALUE = 9", "other.py": "VALUE = 2"})
    ab(host, repo, "main", "--env", "current", "--rounds", 1, "--", "python", "b/bench.py", env=variables)
    assert values(host) == {"base": 1, "head": 2}


def test_an_extension_that_only_the_callers_tree_has_is_refused_even_with_a_fallback(host, repo, venv):
    site, variables = venv
    write_files(site, {"lib.pth": f"{repo.path}/src\n"})
    write_files(repo.path, {"src/lib/_fast.so": ""})
    script = "try:\n  import lib._fast\nexcept ImportError:\n  pass"
    text = ab(host, repo, "main", "--env", "current", "--", "python", "-c", script, env=variables, expect=1).stdout
    assert "lib._fast is built only in your own tree" in text and "--build" in text


def test_noise_that_no_rounds_could_settle_is_answered_with_a_coarser_question(host, repo):
    value = "1.$(((SWEEP_ROUND + $(cat value)) % 4))"
    noisy = f'''printf '{{"benchmark": "x", "value": %s}}' {value} > "$SWEEP_OUTPUT/r.json"'''
    advice = ab(host, repo, "main", "--max-loss", "50%", "--", noisy).stdout.splitlines()[-1]
    assert advice.startswith("'sweepctl compare 1 --min-effect ")
    assert "1 unchanged." in host.ctl(*advice.split("'")[1].split()[1:]).stdout


def test_the_saved_sweep_runs_the_same_comparison(host, repo, folder):
    words = ["main", "--rounds", 2, "--var", "NOTE=a: 'b' #c", "--save", folder / "saved", "--", "./bench"]
    ab(host, repo, *words, cwd="bin")
    run = host.run(folder / "saved")
    assert values(host) == {"base": 1, "head": 2} and len(run["tasks"]) == 4
    assert run["settings"]["head"] == {"NOTE": "a: 'b' #c"}
    assert "another sweep already" in host.refusal(
        "ab", "HEAD", "--save", folder / "saved", "--", "true", cwd=repo.path
    )


def test_a_sweep_lends_its_jobs_and_hooks_and_keeps_its_own_history(host, repo):
    hooks = {"setup": "export PROGRAM=bin/bench"}
    sweep = host.sweep(name="../my repo/perf", jobs=[job("$PROGRAM", name="own")], hooks=hooks, configs=["a", "b"])
    before = stamps_below(repo.path)
    run = json.loads(ab(host, repo, "main", "--sweep", sweep, "--rounds", 1, "--json").stdout)
    assert values(host) == {"base": 1, "head": 2} and (run["sweep"], run["tasks"][0]["job"]) == ("ab-perf", "own")
    assert stamps_below(repo.path) == before


def test_the_hosts_defaults_for_another_project_do_not_apply(host, repo):
    defaults = {"source": {"build": "false"}, "workdir": "/", "env": {"install": "false"}, "jobs": [job("false")]}
    host.configure(defaults=defaults)
    ab(host, repo, "main", "--rounds", 1, "--", "bin/bench")
    assert values(host) == {"base": 1, "head": 2}


def test_a_project_without_a_lock_is_installed_from_each_checkout(warm_host, folder):
    repo = Repository(folder / "repo")
    repo.commit({**project_files("lib", 1), "b/bench.py": IMPORTING})
    write_files(repo.path, project_files("lib", 2))
    ab(warm_host, repo, "main", "--rounds", 1, "--", "python", "bench.py", cwd="b")
    assert values(warm_host) == {"base": 1, "head": 2}


def test_the_workflow_compares_a_pull_request_with_its_merge_base_and_keeps_one_comment(host, repo, folder, github):
    host.configure(uploads={"comment": {"type": "github-comment"}})
    many = "".join(f'{{"benchmark": "@everyone <b>|{n:0200}", "value": 1.0001}}\n' for n in range(400))
    repo.git("stash", "-q")
    repo.commit({"many.jsonl": many})
    repo.git("branch", "topic")
    repo.commit({"elsewhere": "", "bin/bench": "#!/bin/sh\nexit 1\n"})
    (step,) = yaml.safe_load((REPOSITORY / "examples/workflows/pull-request.yml").read_text())["jobs"]["ab"]["steps"][
        1:
    ]

    def push(number, value):
        repo.git("checkout", "-q", "topic")
        repo.commit({"value": value})
        repo.git("checkout", "-q", "--detach", "main")
        repo.git("merge", "-q", "--no-edit", "topic")
        repo.git("branch", "-f", "trial")
        clone = folder / f"runner{number}/widgets"
        repo.git("clone", "-q", "--depth=1", "--branch=trial", f"file://{repo.path}", str(clone))
        variables = {
            **GITHUB_JOB,
            **github.env,
            **{f"INPUT_{k.upper().replace('-', '_')}": str(v).lower() for k, v in step["with"].items()},
            "INPUT_COMMAND": 'bin/bench; cp many.jsonl "$SWEEP_OUTPUT"',
            "GITHUB_REF": "refs/pull/2/merge",
            "GITHUB_BASE_REF": "main",
            "GITHUB_SHA": repo.git("rev-parse", "HEAD"),
            "SWEEPD_SOCKET": str(host.socket),
            "PATH": f"{BIN}:{SYSTEM_PATH}",
        }
        return subprocess.run([REPOSITORY / ".github/actions/sweep/run.sh"], cwd=clone, env=variables).returncode

    assert push(1, "2") == 3
    (comment,) = github.comments
    answer, folded = comment["body"].split("<details>", 1)
    assert answer.startswith("**Failed: x regressed against base") and "everyone" not in answer
    assert len(comment["body"]) < 65536 and "@everyone" not in folded and "<b>" not in folded
    assert push(2, "0.5") == 0
    assert len(github.comments) == 1 and comment["body"].startswith("**Passed: ") and "1 improved" in comment["body"]
    assert any(request.route.endswith("/issues/2/comments") for request in github.requests)
