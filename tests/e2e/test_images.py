"""Images as configs, through the real Apptainer and a real registry. Root's tests submit as an ordinary user."""

import base64
import http.server
import json
import re
import shutil
import subprocess
import threading
import zipfile
from pathlib import Path

import pytest

from support.host import BLOCK, REPOSITORY, SYSTEM_PATH, TRACE, Host, copy_programs, is_alive, job, states, write_files
from support.images import APPTAINER, LOGIN, USER, Image, apptainer_variables, hand_over, run_registry
from support.packages import Repository

MEASURE = """python3 -c 'import json, widget; print(json.dumps({"benchmark": "b", "value": float(widget.VALUE)}))' \\
    > "$SWEEP_OUTPUT/r.json\""""


class UsersHost(Host):
    def spawn(self, *arguments, **options):
        return super().spawn(*arguments, **{**USER, **options})

    def sweep(self, *arguments, env=None, **settings):
        return hand_over(super().sweep(*arguments, env=env or {}, **settings))


@pytest.fixture
def host(folder):
    variables = apptainer_variables(folder / "tools", folder / "host/home")
    made = UsersHost(folder / "host", binaries=copy_programs(folder)).start()
    made.socket.chmod(0o666)
    made.environment |= variables
    yield made
    made.close()


@pytest.fixture
def new_registry(folder):
    if not shutil.which("docker-registry"):
        pytest.skip("docker-registry is not installed")
    return lambda auth=None: run_registry(folder / "registry", auth)


def in_archive(host, run="true", files=None, env=None, **settings):
    files = {"i.tar": Image(widget="1.0").archive(), **(files or {})}
    return host.sweep(run, files=files, env={"image": "oci-archive:i.tar", **(env or {})}, **settings)


def built(run, config="new"):
    return next(one for one in run["environments"] if one["config"] == config)


def test_two_images_are_compared_and_a_moved_tag_is_a_new_environment(host, new_registry):
    with new_registry() as registry:
        pushed = Image(widget="2.0", other="1")
        tag = registry.push(pushed, "team/bench", "nightly")
        entries = {"old": {"image": "oci-archive:old.tar"}, "new": {"image": tag}, "twin": {"image": tag}}
        sweep = host.sweep(
            MEASURE, entries=entries, files={"old.tar": Image(widget="1.0", other="1").archive()}, repeat=4
        )
        assert "widget 2.0" in host.ctl("run", sweep).stdout
        assert registry.log.read_text().count('"GET /v2/team/bench/manifests/nightly') == 1
        comparison = host.json("compare", 1)
        assert [(row["ratio"], row["verdict"]) for row in comparison["comparisons"]] == [(2, "regressed")] * 2
        assert comparison["differences"]["configs"][0]["packages"] == [
            {"name": "widget", "before": "1.0", "after": "2.0"}
        ]
        first = host.json("status", 1)
        assert built(first)["image"] == built(first, "twin")["image"] == pushed.digest
        assert pushed.digest in "".join(path.read_text() for path in Path(first["published"]).rglob("new*.txt"))
        once = ["--only", "new", "--set", "repeat=1"]
        assert built(host.run(sweep, *once))["key"] == built(first)["key"]
        assert "unpacking" not in host.ctl("logs", 2).stdout
        moved = Image(widget="3.0")
        registry.push(moved, "team/bench", "nightly")
        third = built(host.run(sweep, *once))
        assert (third["image"], third["packages"]) == (moved.digest, {"widget": "3.0"})
        assert "different images" in host.refusal("bisect", "--packages", 1, "old", "new")
        assert min(one["size"] for one in host.json("env", "list")) > len(moved.blobs[1])
        host.ctl("gc", "--cache", user=None, group=None, extra_groups=None)
        assert list(host.state.glob("users/*/cache/items/*")) == []
        shown = host.ctl("env", "shell", 1, "new", "--", "python3", "-c", "import widget; print(widget.VALUE)")
        assert shown.stdout == "2.0\n"


def test_root_runs_images_under_the_units_limits_and_sees_what_they_have_in_its_home(new_host, folder, root_only):
    unit = (REPOSITORY / "systemd/sweepd.service").read_text()
    dropped = re.search("CapabilityBoundingSet=~(.*)", unit)[1].lower().replace("cap_", "-").replace(" ", ",")
    host = new_host()
    command = ["setpriv", f"--bounding-set={dropped}", *host.daemon_command()]
    host.daemon_command = lambda: command
    host.start().environment |= {**apptainer_variables(folder / "tools", folder / "home"), "HOME": "/root"}
    image = Image(in_home={"conda/bin/tool": "#!/bin/sh\necho from the image", ".cache/old": ""})
    script = f"/root/conda/bin/tool {TRACE}; mkdir ~/.cache; echo > ~/made"
    sweep = hand_over(host.sweep(script, files={"i.tar": image.archive()}, env={"image": "oci-archive:i.tar"}))
    host.run(sweep)
    assert sweep.lines() == ["from the image"]


def test_a_job_sees_its_own_places_and_no_more_of_the_host(host, folder):
    home = host.root / "home"
    for name in ("private/key", "models/weights", "elsewhere"):
        (home / name).parent.mkdir(exist_ok=True)
        (home / name).write_text(name)
    repository = Repository(host.root / "repository")
    repository.commit({"file": "checked out"})
    hand_over(home), hand_over(repository.path)
    odd = """a $b `c` "d' \\ ,e=f"""
    script = f"""test -e /etc/marker; test ! -e ~/private; test ! -e {folder}/tools; test ! -w /data; echo > ~/made
        [[ $PATH = *:/image/bin:* && $PATH != *{folder}/tools* ]] && seen=own-path
        echo "$FROM_IMAGE $OVERRIDDEN $HOOKED $seen ${{HF_HOME-unset}}" {TRACE}; echo "$ODD" {TRACE}
        echo $(cat file built ~/models/weights /data) {TRACE}
        mkdir -p "$TRITON_CACHE_DIR"; echo > "$SWEEP_OUTPUT/out\""""
    sweep = in_archive(
        host,
        env={"mounts": ["~/models", f"{home}/elsewhere:/data:ro"]},
        jobs=[job(script, warmup=1)],
        source={"repo": str(repository.path), "build": "test -e /etc/marker; echo ' built ' > built"},
        hooks={"before_job": "export HOOKED=$FROM_IMAGE", "setup": "test ! -e /etc/marker"},
        vars={"OVERRIDDEN": "yes", "ODD": odd},
    )
    run = host.run(sweep, env={"HF_HOME": str(home / "private")})
    assert sweep.lines()[3:] == [
        "yes yes yes own-path unset",
        odd,
        "checked out built models/weightselsewhere",
    ]
    assert run["warnings"] == [] and not (home / "made").exists() and Path(run["tasks"][0]["output"], "out").exists()


def test_each_commit_imports_its_own_code(host):
    bench = f'python3 "$SWEEP_DIR/bench.py" {TRACE}'
    entries = {"old": {"ref": "HEAD~1"}, "new": {"ref": "HEAD"}}
    repository = Repository(host.root / "own")
    sweep = in_archive(host, bench, {".gitignore": "*.tar\n"}, name="own", source={"repo": "."}, entries=entries)
    for path in [sweep.path, *sweep.path.rglob("*")] if USER else []:
        shutil.chown(path, "root")
    for version in (1, 2):
        repository.commit({"bench.py": "import mine; print(mine.N)", "mine.py": f"N = {version}"})
    host.run(hand_over(sweep))
    assert sweep.lines() == ["1", "2"]


def test_packages_are_added_beside_an_image_that_stays_as_it_was(host, index):
    index.add("gadget", "1.0", requires=["widget"])
    index.add("widget", "5.0")
    entries = {"more": {"packages": ["gadget"]}, "newer": {"packages": ["widget==5.0"]}, "plain": {}}
    run = host.run(in_archive(host, MEASURE, entries=entries), env={"PIP_INDEX_URL": index.url})
    assert {one["config"]: one["packages"] for one in run["environments"]} == {
        "more": {"gadget": "1.0", "widget": "1.0"},
        "newer": {"widget": "5.0"},
        "plain": {"widget": "1.0"},
    }
    assert [row["value"] for row in host.json("results", 1) if row["benchmark"] == "b"] == [1, 5, 1]


def test_pip_in_an_image_takes_the_proxy_of_the_users_pip(host, index, folder):
    index.add("gadget", "1.0")
    settings = f"[global]\nindex-url = http://wheels.invalid/simple\ntrusted-host = wheels.invalid\nproxy = http://{index.address}"
    (folder / "pip.conf").write_text(settings)
    sweep = in_archive(host, "python3 -c 'import gadget'", entries={"new": {"packages": ["gadget"]}})
    run = host.run(sweep, env={"PIP_CONFIG_FILE": str(folder / "pip.conf")})
    assert built(run)["packages"]["gadget"] == "1.0" and "http://wheels.invalid/simple/gadget/" in index.requests


@pytest.mark.parametrize("owner", ["image", "host"])
def test_a_pip_that_is_too_old_fetches_a_newer_one_for_the_image(host, index, folder, owner):
    """The old one is a recent pip under an old version number."""
    wheel = Path(shutil.copy(max(Path("/usr/share/python-wheels").glob("pip-*.whl")), index.folder))
    index.add("gadget", "1.0")
    files, finding = {}, f"echo {shutil.copy(wheel, folder / 'pip-22.0.2-py3-none-any.whl')}"
    if owner == "image":
        with zipfile.ZipFile(wheel) as packed:
            files = {name: packed.read(name) for name in packed.namelist() if name.startswith("pip/")}
        files["pip-22.0.2.dist-info/METADATA"], finding = "Name: pip\nVersion: 22.0.2\n", "false"
    write_files(folder / "tools", {"python3": f"#!/bin/sh\n{finding}"})
    (folder / "tools/python3").chmod(0o755)
    image = {"i.tar": Image(files=files).archive()}
    sweep = in_archive(host, "python3 -c 'import gadget'", files=image, entries={"new": {"packages": ["gadget"]}})
    assert built(host.run(sweep, env={"PIP_INDEX_URL": index.url}))["packages"]["gadget"] == "1.0"
    assert index.requests.count(f"/{wheel.name}") == 1


def test_a_sif_runs_a_service_and_gets_the_chosen_gpu(host, machine):
    host.configure(paths=machine.paths)
    service = {"run": 'exec python3 -m http.server --bind 127.0.0.1 --directory /etc "$SWEEP_PORT"'}
    fetch = """python3 -c "import urllib.request as u; u.urlopen('http://127.0.0.1:$SWEEP_PORT/marker')"; """
    jobs = [job(fetch + f"echo $CUDA_VISIBLE_DEVICES {TRACE}", service=service)]
    sweep = in_archive(host, env={"image": "i.sif"}, jobs=jobs, machine={"gpus": [1]})
    variables = {"PATH": f"{APPTAINER.parent}:{SYSTEM_PATH}", "HOME": host.environment["HOME"]}
    subprocess.run([APPTAINER, "build", "i.sif", "oci-archive:i.tar"], cwd=sweep, env=variables, check=True, **USER)
    (task,) = host.run(sweep)["tasks"]
    assert sweep.lines() == ["1"] and task["warnings"] == []


def test_a_timeout_leaves_no_process_and_a_restart_loses_no_task(host):
    hang = f"""python3 -c 'import os, signal, time
os.setsid(); signal.signal(15, signal.SIG_IGN); print(os.getpid(), flush=True); time.sleep(999)' {TRACE} &
        echo $$ {TRACE}; wait"""
    block = BLOCK.replace('touch "$SWEEP_DIR/blocked"', 'echo > "$SWEEP_DIR/blocked"')
    sweep = in_archive(host, jobs=[job(block, "first"), job(hang, timeout="3s", grace="0.2s")])
    run = host.submit(sweep)
    sweep.await_block()
    host.restart()
    host.socket.chmod(0o666)
    sweep.release()
    assert states(host.wait(run, expect=1)) == ["succeeded", "timed-out"]
    assert [is_alive(pid) for pid in sweep.lines()] == [False, False]


def reasons(run):
    return {task["config"]: task["reason"] for task in run["tasks"]}


def test_each_fault_fails_its_config_alone_and_no_password_is_kept(host, new_registry):
    with new_registry("password") as registry:
        tag = registry.push(Image(), "bench", "v1")
        good = tag.replace("//", f"//{LOGIN}@")
        images = {
            "good": good,
            "unknown": good.replace(":v1", ":v2"),
            "refused": good.replace("hunter2", "wrong9").replace(":v1", ":v3"),
            "anonymous": tag.replace(":v1", ":v4"),
            "no-bash": "oci-archive:sh.tar",
            "broken": "oci-archive:broken.tar",
            "absent": "absent.sif",
        }
        files = {"sh.tar": Image(has_bash=False).archive(), "broken.tar": "text"}
        sweep = host.sweep(
            entries={name: {"image": image} for name, image in images.items()} | {"venv": {}}, files=files
        )
        found = reasons(host.run(sweep, expect=1))
        assert (found.pop("good"), found.pop("venv")) == (None, None)
        causes = [
            "no such image;",
            "refused the login",
            "wants a login",
            "no /bin/bash",
            "cannot unpack",
            "no image file",
        ]
        assert all(cause in reason for cause, reason in zip(causes, found.values(), strict=True)), found
        assert "not on PATH" in reasons(host.run(sweep, "--only", "good", env={"PATH": SYSTEM_PATH}, expect=1))["good"]
        plain = host.sweep("env", env={"image": registry.push(Image(widget="1"), "bench", "v5"), "install": "env"})
        user, password = LOGIN.split(":")
        host.run(plain, env={"APPTAINER_DOCKER_USERNAME": user, "APPTAINER_DOCKER_PASSWORD": password})
        saved = {"auths": {registry.address: {"auth": base64.b64encode(LOGIN.encode()).decode()}}}
        (host.root / "home/.docker").mkdir()
        (host.root / "home/.docker/config.json").write_text(json.dumps(saved))
        host.run(plain)
    assert host.files_holding(password, sweep / "results") == host.files_holding("wrong9", sweep / "results") == []


class Tokens(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'{"token": "granted"}')


def test_a_registry_that_wants_a_token_gets_one(host, new_registry):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Tokens) as tokens:
        tokens.asked = []
        threading.Thread(target=tokens.serve_forever, args=(0.01,), daemon=True).start()
        with new_registry({"silly": {"realm": f"http://127.0.0.1:{tokens.server_port}/t", "service": "s"}}) as registry:
            host.run(host.sweep(env={"image": registry.push(Image(), "a/b", "v1")}))
        tokens.shutdown()
    assert tokens.asked[0] == "/t?service=s&scope=repository%3Aa%2Fb%3Apull"


def test_doctor_says_whether_apptainer_works(host, folder):
    def finding(**variables):
        findings = host.json("doctor", env=variables, expect=None)["findings"]
        return next((one["status"], one["detail"]) for one in findings if one["check"] == "apptainer")

    assert finding()[0] == "ok" and finding(PATH=SYSTEM_PATH) == ("note", "not on PATH")
    (folder / "apptainer").write_text("#!/bin/sh\necho 'FATAL:  user namespaces are off' >&2; exit 255")
    (folder / "apptainer").chmod(0o755)
    status, detail = finding(PATH=f"{folder}:{SYSTEM_PATH}")
    assert status == "warning" and "user namespaces are off" in detail


@pytest.mark.parametrize(
    ("env", "message"),
    [
        ({"image": "nvidia/pytorch:24.01"}, "write docker://"),
        ({"image": "docker://a/b c"}, "is no image"),
        ({"image": "x.sif", "project": "."}, "its own Python"),
        ({"image": "x.sif", "mounts": ["a:b"]}, "is no mount"),
        ({"image": "docker://me:pass/word@a.io/b"}, "cannot be part of a name"),
        ({"backend": "image"}, "needs an 'image'"),
    ],
)
def test_bad_keys_are_refused(new_host, env, message):
    host = new_host().start()
    assert message in host.refusal("check", host.sweep(env=env))
