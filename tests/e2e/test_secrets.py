"""A different secret comes in by each way, and no six characters of any may come out."""

import base64
import contextlib
import gzip
import json
import random
import re
import string
import subprocess
import threading
from pathlib import Path

import pytest

from support import services
from support.browser import run_dashboard
from support.host import SYSTEM_PYTHON, job, states, write_files
from support.packages import Repository, make_conda_package, project_files, serve_index
from support.services import AWS_KEYS, DIRECT

PREFIXES = {"in_script": "hf_", "in_matrix": "ghp_", "unknown_token": "glpat-"}
WAYS = (
    "passed passed_plainly in_vars by_var setup_export job_export host_export repo remote submodule index "
    "pip_argument pip_variable git_requirement channel channel_token harness_option unknown_password at_import"
)


@pytest.fixture
def secrets():
    chance = random.Random(28)
    alphabet = string.ascii_letters + string.digits
    found = {way: PREFIXES.get(way, "") + "".join(chance.choices(alphabet, k=36)) for way in [*WAYS.split(), *PREFIXES]}
    return found | {"channel_token": "".join(chance.choices("0123456789ghijkl", k=36))}


def leaks_in(data, secrets):
    return [
        way
        for way, value in secrets.items()
        if any(value[at : at + 6].encode() in data for at in range(4, len(value) - 5))
    ]


class ArgumentWatch:
    """Keeps the command lines of the daemon's descendants. The servers call look() while their clients wait."""

    def __init__(self, host):
        self.host, self.seen, self.is_over = host, set(), threading.Event()
        self.thread = threading.Thread(target=self.keep_looking)

    def look(self):
        pids = [self.host.daemon.pid]
        for pid in pids:
            with contextlib.suppress(OSError):
                self.seen.add(Path(f"/proc/{pid}/cmdline").read_bytes())
                pids += [
                    child for path in Path(f"/proc/{pid}/task").glob("*/children") for child in path.read_text().split()
                ]

    def keep_looking(self):
        while not self.is_over.wait(0.02):
            self.look()


class Private(services.Server):
    """Serves a folder, as git's dumb protocol, pip and conda read it. Each top folder has a login of its own."""

    def __init__(self, folder, watch):
        super().__init__()
        self.folder, self.watch, self.logins = folder, watch, {}

    def address(self, name, password, host="127.0.0.1"):
        self.logins[name] = "Basic " + base64.b64encode(f"me:{password}".encode()).decode()
        return f"http://me:{password}@{host}:{self.server_port}/{name}"

    def publish(self, name, files):
        repository = Repository(self.folder.parent / f"work-{name}")
        commit = repository.commit(files)
        repository.git("clone", "-q", "--bare", ".", str(self.folder / name))
        repository.git("-C", str(self.folder / name), "update-server-info")
        return commit

    def answer(self, request):
        self.watch.look()
        parts = request.route.split("/")[1:]
        parts = parts[2:] if parts[0] == "t" else parts
        if request.headers["Authorization"] != self.logins.get(parts[0]):
            return request.reply(401, headers={"WWW-Authenticate": "Basic"})
        file = self.folder.joinpath(*parts)
        if not file.is_file():
            return request.reply(404)
        return request.reply(200, b"" if request.command == "HEAD" else file.read_bytes())


class Receiver(services.Server):
    def accept(self, request):
        return (200,) if request.command == "PUT" else (404,)


@pytest.fixture
def planted(new_host, folder, secrets):
    with Receiver() as receiver:
        uploads = {kind: {"type": kind, "bucket": "results", "endpoint": receiver.url} for kind in ("v3", "s3")}
        write_files(folder, {f"vault/{way}": value for way, value in secrets.items()})
        host = new_host(uploads=uploads, hooks={"setup": f"export SITE_TOKEN=$(<{folder}/vault/host_export)"})
        host.start(env=AWS_KEYS)
        host.environment |= {"MY_TOKEN": secrets["passed"], "LICENCE": secrets["passed_plainly"]}
        watch = ArgumentWatch(host)
        with Private(folder / "served", watch) as private:
            watch.thread.start()
            try:
                yield host, private, watch, receiver
            finally:
                watch.is_over.set()
                watch.thread.join()


def all_that_others_see(host, watch, receiver):
    seen = {"arguments": b"\n".join(set(watch.seen)), "the daemon's log": host.log.read_bytes()}
    for request in receiver.requests:
        body = gzip.decompress(request.body) if request.body[:2] == b"\x1f\x8b" else request.body
        seen[f"upload {request.path}"] = request.path.encode() + body
    places = [
        *host.state.glob("sweepd.db*"),
        *host.state.glob("runs/*/steps/*/log*"),
        *host.root.glob("*/results/**/*"),
    ]
    seen |= {str(path): str(path).encode() + (path.read_bytes() if path.is_file() else b"") for path in places}
    with run_dashboard(host) as url:
        for run in host.json("list"):
            host.ctl("report", run["id"], "-o", host.root / "report.html")
            seen[f"report {run['id']}"] = (host.root / "report.html").read_bytes()
            for command in ("status", "logs", "results"):
                seen[f"{command} {run['id']}"] = host.ctl(command, run["id"], "--json").stdout.encode()
            for page in ("report", "logs"):
                seen[f"dashboard {page} {run['id']}"] = DIRECT.open(f"{url}api/runs/{run['id']}/{page}").read()
    return seen


# A short script may end between two looks at the processes.
OWN_ARGUMENTS = 'cat /proc/$$/cmdline >> "$VAULT/arguments"'
# Says every secret that it can reach. Saying them twice puts one across each place where a text is cut short.
BLURT = """
said() {
  for name in MY_TOKEN LICENCE DB_PASSWORD API_KEY SITE_TOKEN SETUP_TOKEN JOB_TOKEN SWEEP_MATRIX_T; do
    printf '%s ' "${!name-}"
  done
  printf '%s ' "$(<"$VAULT/unknown_token")" "redis://:$(<"$VAULT/unknown_password")@cache" IN_SCRIPT
}
blurt() { said; said; echo; }
"""
HARNESS = """
blurt; blurt > "$SWEEP_OUTPUT/notes-$MY_TOKEN.txt"; env -0 > "$SWEEP_OUTPUT/environ"
echo "{\\"api_key\\": \\"$(<"$VAULT/harness_option")\\"}" > "$SWEEP_OUTPUT/args.json"
echo "took 3 ms for $MY_TOKEN" | tee "$SWEEP_OUTPUT/train.log"
cat > "$SWEEP_OUTPUT/v3.json" <<END
[{"benchmark": {"name": "serve", "extra_info": {"line": "$(blurt)",
  "args": {"api_key": "$(<"$VAULT/harness_option")"}}},
  "model": {"name": "m $LICENCE"}, "metric": {"name": "latency", "benchmark_values": [1.5]}}]
END
cat > "$SWEEP_OUTPUT/own.jsonl" <<END
{"benchmark": "$(said)", "value": 2, "flags": "$(blurt)"}
{"benchmark": "$(said) failed", "value": "$(blurt)"}
END
"""


def test_no_secret_comes_out_of_sweeps_that_succeed_or_fail(planted, secrets, folder, path_with):
    host, private, watch, receiver = planted
    blurt = OWN_ARGUMENTS + BLURT.replace(
        "IN_SCRIPT", f"{secrets['in_script']} {secrets['by_var']} {secrets['passed']}"
    )
    fail = blurt + "blurt >&2; exit 1"
    hooks = {
        "setup": 'export SETUP_TOKEN=$(<"$VAULT/setup_export")',
        "before_job": 'export JOB_TOKEN=$(<"$VAULT/job_export")',
    }

    def run(expected, *arguments, env=None, **settings):
        settings = {"pass_env": ["MY_TOKEN", "LICENCE"], "upload": {"to": ["v3", "s3"]}, **settings}
        settings["hooks"] = hooks | settings.get("hooks", {})
        settings["vars"] = {"VAULT": str(folder / "vault"), "DB_PASSWORD": secrets["in_vars"]}
        if "environment" in settings:
            settings["env"] = settings.pop("environment")
        sweep = host.sweep(*arguments, **settings)
        done = host.run(sweep, "--upload", "--var", "API_KEY=" + secrets["by_var"], env=env, expect=None)
        assert states(done) == expected, host.ctl("logs", done["id"]).stdout
        return done

    # Jobs, hooks, services and builds.
    given = " && ".join(
        f'[ "${name}" = "$(<"$VAULT/{way}")" ]'
        for name, way in {"DB_PASSWORD": "in_vars", "API_KEY": "by_var", "SWEEP_MATRIX_T": "in_matrix"}.items()
    )
    rule = {"regex": r"took (\d+) ms for (?P<benchmark>\w+)", "unit": "ms"}
    rules = [rule, rule | {"file": "train.log", "metric": "again"}]
    measuring = job(f"{blurt}{HARNESS}{given} || exit 9", matrix={"t": [secrets["in_matrix"]]}, extract=rules)
    first = run(["succeeded"], jobs=[measuring], hooks={"after_job": blurt + "blurt", "teardown": blurt + "blurt"})
    assert sorted(row["value"] for row in host.json("results", first["id"]) if row["main"]) == [0.003, 0.003, 1.5, 2]
    failing = [
        job(fail, "exits"),
        job(blurt + "blurt; sleep 60", "hangs", timeout="1s"),
        job(blurt + "blurt", "unmatched", extract=[{"regex": r"took (\d+)"}]),
        job(blurt + "blurt", "rejected", reject="redis"),
        job(blurt + 'blurt > "$SWEEP_OUTPUT/r.json"', "broken"),
        job("true", "unserved", service={"run": fail}),
    ]
    run(["failed", "timed-out", "bad-output", "bad-output", "bad-output", "failed"], jobs=failing)
    run(["skipped"], hooks={"setup": fail})
    run(["failed"], hooks={"before_job": fail, "teardown": fail})
    run(["env-failed"], environment={"backend": "none", "install": fail})

    # git: a repository's own password, and those of a clone's remote and submodule.
    private.publish("repo", {"a.txt": "served"})
    run(["succeeded"], "grep served a.txt", source={"repo": private.address("repo", secrets["repo"])})
    library = private.publish("library", {"b.txt": "library"})
    for address, expected in (
        (private.address("library", secrets["submodule"]), "succeeded"),
        ("../gone", "env-failed"),
    ):
        clone = Repository(host.root / f"clone-{expected}")
        clone.commit({".gitmodules": f'[submodule "lib"]\npath = lib\nurl = {address}\n'})
        clone.git("update-index", "--add", "--cacheinfo", f"160000,{library},lib")
        clone.git("commit", "-qm", "A submodule that is not checked out")
        clone.git("remote", "add", "origin", private.address("origin", secrets["remote"]))
        script = f"{OWN_ARGUMENTS}; grep library lib/b.txt; echo {secrets['remote']}"
        run([expected], script, source={"repo": str(clone.path), "submodules": True})

    # pip and uv. A build's own requirements are fetched by a second pip, which the first gives its indexes to.
    project = project_files("built", 1)
    project["pyproject.toml"] = project["pyproject.toml"].replace("requires = []", 'requires = ["helper"]')
    private.publish("built", project)
    requirement = f"built @ git+{private.address('built', secrets['git_requirement'])}\n"
    with serve_index(folder / "index") as index:
        index.add("helper", "1.0")
        index.is_down = watch.look
        for installer, way in (("pip", "pip_argument"), ("pip", "pip_variable"), ("pip", "index"), ("uv", "index")):
            index.credentials = f"me:{secrets[way]}"
            url = f"http://{index.credentials}@{index.address}/simple"
            options = f"--index-url {url}\n" if way == "index" else ""
            venv = {"python": SYSTEM_PYTHON, "installer": installer, "pip_args": ["-i", url] * (way == "pip_argument")}
            variables = path_with("uv") | ({"PIP_INDEX_URL": url} if way == "pip_variable" else {})
            configs = {"good": options + requirement, "missing": options + "nothing"}
            run(["succeeded", "env-failed"], "python -c 'import built'", configs, environment=venv, env=variables)

    # conda.
    make_conda_package(folder / "served/channel", "tool", "1.0.0")
    channel = private.address("channel", secrets["channel"]).replace(
        "/channel", f"/t/{secrets['channel_token']}/channel"
    )
    configs = {
        f"{name}.yml": f"channels: ['{channel}', nodefaults]\ndependencies: [{name}]" for name in ("tool", "typo")
    }
    run(["succeeded", "env-failed"], "tool", configs, environment={}, env=path_with("micromamba"))

    record = {"benchmark": f"{secrets['at_import']} {secrets['unknown_token']}", "value": 1}
    write_files(host.root, {"imported.json": json.dumps(record)})
    imported = host.json("import", "imported.json", env={"OTHER_TOKEN": secrets["at_import"]})
    host.ctl("upload", imported["id"], "--to", "v3", "--to", "s3")

    watch.seen.add((folder / "vault/arguments").read_bytes())
    seen = all_that_others_see(host, watch, receiver)
    assert b"git-remote-http" in seen["arguments"] and b"--ignore-installed" in seen["arguments"]
    assert sum(b"***" in data for place, data in seen.items() if place.startswith("upload")) > 10
    assert {place: ways for place, data in seen.items() if (ways := leaks_in(data, secrets))} == {}


@pytest.mark.parametrize("tool", ["mamba", "conda"])
def test_each_conda_reaches_a_private_channel_without_showing_its_login(planted, secrets, folder, path_with, tool):
    host, private, watch, receiver = planted
    make_conda_package(folder / "served/channel", "tool", "1.0.0")
    text = f"channels: ['{private.address('channel', secrets['channel'])}', nodefaults]\ndependencies: [tool]"
    host.run(host.sweep("tool", {"a.yml": text}, env={}), env=path_with(tool))
    assert not leaks_in(b"".join(all_that_others_see(host, watch, receiver).values()), secrets)


def test_masking_changes_no_figure_and_merges_no_series(host):
    passed = {"ONE": "resnet50", "TWO": "resnet18", "MODEL": "llama-7b", "SIZE": "100000"}
    passed |= {"DB_PASSWORD": "benchmark", "PIN_PASSWORD": "123456", "WHAT": "throughput"}
    records = [
        {"benchmark": "resnet50", "value": 100000},
        {"benchmark": "resnet18", "value": 0.123456},
        {"benchmark": "llama-7b", "metric": "throughput", "value": 123456},
    ]
    script = 'cp "$SWEEP_DIR/r.json" "$SWEEP_OUTPUT"; echo "printed: 100000 $ONE"'
    rule = {"regex": r"printed: (\d+) (?P<benchmark>[a-z0-9]+)", "metric": "size", "better": "lower"}
    sweep = host.sweep(jobs=[job(script, extract=[rule])], files={"r.json": json.dumps(records)}, pass_env=list(passed))
    rows = [row for row in host.json("results", host.run(sweep, env=passed)["id"]) if row["main"]]
    assert sorted((row["value"], row["better"]) for row in rows) == [
        (0.123456, "lower"),
        (100000, "lower"),
        (100000, "lower"),
        (123456, "higher"),
    ]
    names = {row["benchmark"] for row in rows}
    assert len(names) == 3 and "llama-7b" in names and not {"resnet50", "resnet18"} & names
    published = json.loads(next((sweep / "results").rglob("r.json")).read_text())
    assert {(record["benchmark"], record["value"]) for record in published} <= {
        (row["benchmark"], row["value"]) for row in rows
    }


def test_other_files_keep_all_but_their_secrets(host):
    binary = bytes(range(256)) + b"hunter2hunter2"
    files = {"model.bin": binary, "tokenizer.json": '{"eos_token": "<|end|>"}\r\n', "run.sh": "a\r\nhunter2hunter2\r\n"}
    files |= {"wide.txt": "hunter2hunter2".encode("utf-16"), "old.csv": "é,hunter2hunter2\r\n".encode("latin-1")}
    script = 'cd "$SWEEP_OUTPUT"; mkdir "$MY_TOKEN"; cp "$SWEEP_DIR"/files/* "$MY_TOKEN"; '
    script += 'chmod 755 */run.sh; ln "$SWEEP_DIR/files/run.sh" linked'
    sweep = host.sweep(
        script, files={f"files/{name}": content for name, content in files.items()}, pass_env=["MY_TOKEN"]
    )
    host.run(sweep, env={"MY_TOKEN": "hunter2hunter2"})
    published = {path.name: path for path in (sweep / "results").rglob("*")}
    assert "hunter2hunter2" not in published and "hunter2" in (sweep / "files/run.sh").read_text()
    assert published["wide.txt"].read_text().startswith("***")
    assert re.fullmatch(rb"\xe9,\*\*\*\d+\r\n", published["old.csv"].read_bytes())
    assert published["model.bin"].read_bytes() == binary
    assert published["tokenizer.json"].read_bytes() == files["tokenizer.json"].encode()
    assert published["run.sh"].read_bytes().startswith(b"a\r\n***") and published["run.sh"].stat().st_mode & 0o100


def test_a_retry_has_the_sweeps_secrets_again_and_says_which_it_lacks(host):
    sweep = host.sweep('echo "$API_KEY" >> "$SWEEP_DIR/trace"; false', vars={"API_KEY": "hunter2hunter2"})
    host.run(sweep, expect=1)
    assert "were not kept" not in host.ctl("retry", 1).stderr
    host.wait(1, expect=1)
    assert sweep.lines() == ["hunter2hunter2"] * 2
    host.run(sweep, "--var", "API_KEY=only-given-once", expect=1)
    assert "were not kept" in host.ctl("retry", 2).stderr
    host.wait(2, expect=1)
    host.ctl("retry", 2, env={"API_KEY": "only-given-once"})
    host.wait(2, expect=1)
    assert sweep.lines()[-1] == "only-given-once"


def test_a_users_own_credential_helper_serves_an_account_and_is_not_told_a_password(planted, secrets):
    host, private, *_ = planted
    private.publish("repo", {"a.txt": "served"})
    address = private.address("repo", secrets["repo"])
    subprocess.run(["git", "config", "--file", host.root / ".gitconfig", "credential.helper", "store"], check=True)
    host.run(host.sweep(source={"repo": address}))
    assert not (host.root / ".git-credentials").exists()
    (host.root / ".git-credentials").write_text(address.removesuffix("/repo") + "\n")
    host.run(host.sweep(source={"repo": address.replace(":" + secrets["repo"], "")}))
