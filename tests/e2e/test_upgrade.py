import contextlib
import json
import shutil
import sqlite3

import pytest

from support.host import REPOSITORY, states, wait_until
from support.packages import Repository
from support.services import AWS_KEYS


def test_the_first_releases_database_opens_whole_and_its_queue_goes_on(new_host):
    """The fixture is a dump of that release's database: a finished run, and a queued one."""
    host = new_host()
    sweep = host.sweep(name="nightly")
    host.state.mkdir()
    script = (REPOSITORY / "tests/fixtures/schema-1.sql").read_text().replace("/srv/nightly", str(sweep.path))
    with sqlite3.connect(host.state / "sweepd.db") as database:
        database.executescript(script)
    database.close()
    host.start()
    assert states(host.json("status", 1)) == ["succeeded"] * 8 and host.json("status", 1)["host"] == {}
    assert [row["verdict"] for row in host.json("compare", 1)["comparisons"]] == ["regressed"]
    host.ctl("resume")
    assert host.wait(2)["host"]["kernel"]
    assert [row["value"] for row in host.json("results", 2) if row["main"]] == [1, 2]
    assert host.sql("PRAGMA foreign_key_check") == []


def open_state(host, fixture):
    shutil.copytree(REPOSITORY / "tests/fixtures" / fixture, host.state)
    script = (host.state / "sweepd.sql").read_text().replace("/srv/host", str(host.root))
    with contextlib.closing(sqlite3.connect(host.state / "sweepd.db")) as database:
        database.executescript(script)


def open_second_releases_state(host):
    """As that release left it: a finished run, a queued one, and an upload whose second part had no reply."""
    open_state(host, "state-2")
    shutil.copytree(host.state / "users/0/outputs/1/1", host.root / "nightly/files")
    return dict(host.sql("SELECT name, value FROM upload_parts"))


def test_the_second_releases_series_line_up_with_new_ones(root_only, new_host):
    host = new_host()
    open_second_releases_state(host)
    host.start()
    assert host.sql("SELECT DISTINCT run_id FROM summaries") == [(1,)]
    assert "bert" in host.ctl("results", 1).stdout and host.json("status", 1)["uploads"][0]["tries"] > 0
    host.ctl("resume")
    assert states(host.wait(2)) == ["succeeded"]
    rows = host.json("compare", 2)["comparisons"]
    assert len(rows) == len({row["benchmark"] + row["variant"] + row["metric"] for row in rows}) == 17
    assert {row["ratio"] for row in rows} == {1}
    assert next(row["better"] for row in rows if row["metric"] == "throughput") == "higher"
    assert {len(track["values"]) for track in host.json("history", host.root / "nightly")["benchmarks"]} == {2}
    assert host.sql("PRAGMA foreign_key_check") == []


@pytest.mark.parametrize("has_arrived", [True, False])
def test_the_second_releases_pending_upload_goes_on_and_nothing_goes_twice(root_only, new_host, bucket, has_arrived):
    host = new_host(uploads={"dashboard": bucket.target()})
    notes = [name.removeprefix("copy of ").split(" ", 1) for name in open_second_releases_state(host) if "copy" in name]
    token, stem = next(note for note in notes if note[1].endswith("_vllm"))
    if has_arrived:
        bucket.client.put_object(Bucket=bucket.name, Key=stem + ".json", Body=b"", Metadata={"sweepd-part": token})
    host.start().ctl("upload", 1, env=AWS_KEYS)
    old = [key for key in bucket.writes() if "+" in key]
    new = [json.loads(line) for key in bucket.writes() if "+" not in key for line in bucket.text(key).split("\n")]
    models = [record["model"]["name"] for record in new]
    assert (len(old), models.count("chat")) == ((1, 0) if has_arrived else (0, 1))
    assert "gemm" not in models and "serve" in models


def test_a_state_directory_of_version_4_opens_whole(root_only, new_host, bucket):
    """It has seven nights, an open alert, an upload that waits for credentials, and a queued run of WORKTREE."""
    host = new_host(uploads={"dashboard": bucket.target()})
    open_state(host, "state-4")
    Repository(host.root / "project").commit({"a.txt": "committed\n"})
    for name in ("nightly", "edits"):
        (host.root / name).mkdir()
    host.start(env=AWS_KEYS)
    wait_until(lambda: host.json("status", 7)["uploads"][0]["state"] == "delivered", "the upload")
    assert [2.001] in [record["metric"]["benchmark_values"] for record in bucket.records()]
    assert [(alert["state"], alert["first_run"]) for alert in host.json("alerts")] == [("open", 6)]
    track = host.json("history", host.root / "nightly")["benchmarks"][0]
    assert [point["run"] for point in track["change_points"]] == [6] and host.json("ack", 1)[0]["id"] == 1
    assert len(track["values"]) == 7 and "measured" in host.ctl("logs", 1).stdout

    assert not host.json("gc", "--cache", "--older-than", "0s")["deferred"]
    host.ctl("resume")
    assert states(host.wait(8)) == ["succeeded"]
    host.ctl("gc", "--cache")
    assert list((host.state / "users/0/cache/snapshots").iterdir()) == []
    assert host.sql("PRAGMA foreign_key_check") == []


def test_a_pending_upload_of_files_that_were_never_masked_hides_their_tokens(root_only, new_host, bucket):
    host = new_host(uploads={"dashboard": bucket.target()})
    open_state(host, "state-4")
    extra = {"command": "serve --token hf_" + "q" * 34, "args": {"api_key": "qqqqqq"}}
    metric = {"name": "latency", "benchmark_values": [1]}
    record = {"benchmark": {"name": "b", "extra_info": extra}, "model": {"name": "m"}, "metric": metric}
    (host.state / "users/0/outputs/7/7/v3.json").write_text(json.dumps([record]))
    host.start().ctl("upload", 7, env=AWS_KEYS)
    sent = json.dumps(bucket.records())
    assert "serve --token ***" in sent and "qqqqqq" not in sent
