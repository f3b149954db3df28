import json
import os
import ssl
import subprocess
import urllib.parse

import boto3
import chdb
import pytest

from support.host import BLOCK, REPOSITORY, RESULT, SHARED_DATA, TRACE, job, unwrapped, wait_until, write_files
from support.services import AWS_KEYS, GITHUB_JOB, Proxy, Scribe

IN_CI = {**AWS_KEYS, **GITHUB_JOB}
FIXTURES = REPOSITORY / "tests/fixtures/results"
SCRIBE_TOKEN = {"SCRIBE_GRAPHQL_ACCESS_TOKEN": "1234|example-token"}
needs_golden = pytest.mark.skipif(not SHARED_DATA.exists(), reason="upstream's outputs are absent")
MAP = "extra_info Map(String, String)"
V3_COLUMNS = f"""timestamp UInt64, schema_version String, name String, repo String, head_branch String, head_sha String,
    workflow_id UInt64, run_attempt UInt32, job_id UInt64,
    runners Array(Tuple(name String, type String, cpu_info String, cpu_count UInt32, mem_info String,
        avail_mem_in_gb UInt32, gpu_info String, gpu_count UInt32, gpu_mem_info String,
        avail_gpu_mem_in_gb UInt32, {MAP})),
    benchmark Tuple(name String, mode String, dtype String, {MAP}),
    model Tuple(name String, type String, backend String, origins Array(String), {MAP}),
    dependencies Map(String, Tuple(repo String, branch String, sha String, version String, {MAP})),
    metric Tuple(name String, benchmark_values Array(Float32), target_value Float32, {MAP})"""


def upload_states(run):
    return {upload["target"]: upload["state"] for upload in run["uploads"]}


def own(records):
    return [record for record in records if record["model"]["name"] != "bench"]


def torchbench_result(tests=1):
    stats = {"min": 1, "max": 1, "mean": 1, "median": 1, "stddev": 0, "rounds": 99, "data": [1] * 99}
    machine = dict.fromkeys(("python_implementation_version", "release", "processor", "node"), "x")
    commit = {"project": "p", "id": "1", "branch": "b", "time": None, "dirty": False}
    benchmarks = [{"group": "hub", "name": f"t{n}", "fullname": f"f::t{n}", "stats": stats} for n in range(tests)]
    result = {"machine_info": machine, "commit_info": commit, "datetime": "2026", "benchmarks": benchmarks}
    scores = [{"file": "any/r.json", "score": {"total": 990.0, "delta": 1, "domain": {"cpu-eval-nlp": None}}}]
    return {"in/r.json": json.dumps(result), "in/r.score.json": json.dumps(scores)}


def test_nothing_leaves_unless_asked_and_nothing_goes_twice(rig, machine, bucket):
    rig.configure(paths=machine.paths, uploads={"dashboard": bucket.target()})
    naming = {"benchmark": "Kernels", "mode": "test", "extra_info": {"size": "n=$SWEEP_MATRIX_N"}}
    sweep = rig.sweep(configs="a", jobs=[job(RESULT, matrix={"n": [4]}, v3=naming)], machine={"gpus": [1]})
    rig.run(sweep, env=IN_CI)
    (plan,) = rig.json("upload", 1, "--dry-run")["uploads"]
    key = "v3/acme/widgets/12345678901/34567890123/gh12345678901_a_bench_n_4_1-ed26e963.json"
    assert plan["parts"] == [f"s3://{bucket.name}/{key}: 5 records"] and bucket.writes() == []
    for _ in range(2):
        assert "dashboard: delivered" in rig.ctl("upload", 1, env=AWS_KEYS).stdout
    assert bucket.writes() == [key]
    assert (bucket.get(key)["ContentEncoding"], bucket.get(key)["ContentType"]) == ("gzip", "application/json")
    (record,) = own(bucket.records())
    assert record["benchmark"] == {
        "name": "Kernels",
        "mode": "test",
        "extra_info": {"config": "a", "n": "4", "size": "n=4"},
    }
    assert (record["model"]["name"], record["metric"]["name"], record["head_sha"]) == ("x", "time(s)", "1" * 40)
    assert record["runners"][0].items() >= {"name": "cuda", "type": "Tesla T4", "gpu_count": 1, "cpu_count": 4}.items()
    assert [{**one, "timestamp": 0} for one in rig.json("results", 1, "--v3")] == [
        {**one, "timestamp": 0} for one in bucket.records()
    ]


def test_v3_bodies_load_into_the_tables_column_types(host, bucket):
    host.configure(uploads={"dashboard": bucket.target()})
    host.run(host.sweep(f'cp {FIXTURES}/* "$SWEEP_OUTPUT"', "ab", score={"method": "geomean"}), "--upload", env=IN_CI)
    (host.root / "body.jsonl").write_text("\n".join(bucket.text(key) for key in bucket.writes()))
    source = f"file('{host.root}/body.jsonl', JSONEachRow, '{V3_COLUMNS}')"
    loaded = json.loads(
        chdb.query(f"SELECT * FROM {source} SETTINGS input_format_skip_unknown_fields=0", "JSON").bytes()
    )
    rows = [[row["model"]["name"], row["metric"]["name"], row["metric"]["benchmark_values"]] for row in loaded["data"]]
    assert len(rows) == len(bucket.records()) and ["geomean", "score", [1]] in rows
    assert rows.count(["gemm", "throughput(GB/s)", [80]]) == rows.count(["tests", "pass_rate(%)", [50]]) == 2


def test_a_credential_in_a_v3_record_is_not_uploaded(host, bucket):
    host.configure(uploads={"dashboard": bucket.target()})
    args = {"header": ["Authorization=Bearer hunter2"], "api_key": "hunter2", "tokenizer": "t", "max_token": 5}
    record = {"benchmark": {"name": "vLLM benchmark", "extra_info": {"args": args}}, "model": {"name": "m"}}
    record["metric"] = {"name": "latency", "benchmark_values": [1]}
    host.run(host.sweep('cp r.json "$SWEEP_OUTPUT"', files={"r.json": json.dumps([record])}), "--upload", env=IN_CI)
    sent = "".join(bucket.text(key) for key in bucket.writes())
    assert "hunter2" not in sent and "tokenizer" in sent and "max_token" in sent


def test_a_failed_config_leaves_a_partial_upload_and_faults_repeat_nothing(host, bucket):
    with Proxy(bucket.url) as proxy:
        host.configure(uploads={"dashboard": bucket.target(endpoint=proxy.url)})
        proxy.faults = [500, "lost"]
        sweep = host.sweep(f"echo $SWEEP_CONFIG {TRACE}; [ $SWEEP_CONFIG != 2 -o -e fixed ]; {RESULT}", "123")
        run = host.run(sweep, "--upload", env=IN_CI, expect=1)
        assert [(upload["state"], upload["partial"], upload["tries"]) for upload in run["uploads"]] == [
            ("delivered", True, 3)
        ]
        assert len({request.path for request in proxy.requests[:3]}) == 1 and sweep.lines() == list("123")
        marks = [record["benchmark"]["extra_info"] for record in own(bucket.records())]
        assert marks == [{"config": config, "partial": "true"} for config in "13"]
        sweep.write({"fixed": ""})
        host.ctl("retry", 1)
        host.wait(1, env=IN_CI)
    assert [record["model"]["backend"] for record in own(bucket.records())] == list("123")


def test_every_fault_ends_with_each_record_there_once(new_host, bucket, table):
    host = new_host()
    with Proxy(bucket.url) as s3, Proxy(table.url) as sql:
        targets = {"v3": bucket.target(endpoint=s3.url, timeout="1s"), "sql": table.target(url=sql.url, timeout="1s")}
        host.configure(uploads=targets).start(env=AWS_KEYS)
        lines = "".join(f'{{"benchmark": "b{n}", "value": 1}}\n' for n in range(50))
        write_files(host.root, {f"in/{n}.jsonl": lines for n in range(3)})
        for number, faults in enumerate([[None, 500, 429], [None, "reset", "stall"], [None, "lost", "lost"]], 1):
            s3.faults, sql.faults = list(faults), list(faults)
            host.ctl("import", "in")
            host.ctl("upload", number, "--to", "v3", "--to", "sql")
            assert s3.faults == sql.faults == []
        s3.faults, sql.faults = ([None, lambda: host.daemon.kill()] for _ in range(2))
        host.ctl("import", "in")
        client = host.spawn("upload", 4, "--to", "v3", "--to", "sql")
        for _ in range(2):
            host.daemon.wait()
            host.start(env=AWS_KEYS)
        assert client.wait() == 0, client.communicate()
    assert len(bucket.writes()) == len(set(bucket.writes())) == 12 and len(bucket.records()) == 600
    rows = table.rows("run, round, benchmark")
    assert len(rows) == len({tuple(row.values()) for row in rows}) == 600


class WriteOnly(Proxy):
    def accept(self, request):
        return super().accept(request) if request.command == "PUT" else (403,)


@pytest.mark.parametrize(
    "faults", [[], [429], [None, 503], [None, "lost"], [None, "lost", 429], [None, "reset"]], ids=str
)
def test_credentials_that_cannot_read_neither_lose_nor_double_a_namesake(host, bucket, faults):
    with WriteOnly(bucket.url) as proxy:
        host.configure(uploads={"v3": bucket.target(endpoint=proxy.url)})
        sweep = host.sweep(RESULT)
        host.run(sweep, "--upload", "--label", "same", env=IN_CI)
        proxy.faults = list(faults)
        host.run(sweep, "--upload", "--label", "same", env=IN_CI)
        assert proxy.faults == []
    second, first = bucket.writes()
    assert second == first.replace(".json", "-2.json")


def test_a_lasting_refusal_is_not_tried_again_and_stops_only_what_needs_it(host, bucket, table):
    targets = {"gone": bucket.target("s3", bucket="absent"), "sql": table.target(needs="gone"), "v3": bucket.target()}
    host.configure(uploads=targets)
    run = host.run(host.sweep(RESULT, upload={"to": ["sql", "v3"]}), "--upload", env=AWS_KEYS, expect=1)
    assert list(upload_states(run).items()) == [("gone", "failed"), ("sql", "failed"), ("v3", "delivered")]
    assert "NoSuchBucket" in run["uploads"][0]["reason"] and run["uploads"][0]["tries"] == 1
    host.configure(uploads={**targets, "gone": bucket.target("s3")})
    assert upload_states(host.json("upload", 1, "--to", "sql", env=AWS_KEYS)) == {
        "gone": "delivered",
        "sql": "delivered",
    }
    assert "did you mean 'sql'" in host.refusal("upload", 1, "--to", "sq")


def test_upload_when_decides(host, bucket):
    host.configure(uploads={"v3": bucket.target()})
    run = host.run(host.sweep(f"{RESULT}; false", upload={"when": ["succeeded"]}), "--upload", env=AWS_KEYS, expect=1)
    assert upload_states(run) == {"v3": "skipped"} and bucket.writes() == []


def test_a_cancelled_run_skips_its_upload_without_waiting_for_a_task(host, bucket):
    host.configure(uploads={"v3": bucket.target()})
    sweep = host.sweep(BLOCK)
    host.submit(sweep)
    sweep.await_block()
    assert upload_states(host.json("cancel", host.submit(sweep, "--upload"))) == {"v3": "skipped"}


def test_a_score_that_came_later_follows_when_asked(host, bucket):
    host.configure(uploads={"v3": bucket.target()})
    host.run(host.sweep(RESULT, "ab"), "--upload", env=AWS_KEYS)
    host.ctl("score", 1)
    host.ctl("upload", 1, env=AWS_KEYS)
    assert len(bucket.writes()) == 3 and sum("geomean" in key for key in bucket.writes()) == 1


def test_a_receiver_that_stalls_does_not_starve_the_queue(host, bucket):
    with Proxy(bucket.url) as proxy:
        host.configure(uploads={"v3": bucket.target(endpoint=proxy.url, timeout="1s")})
        proxy.faults = ["stall"] * 1000
        for _ in range(3):
            host.submit(host.sweep(RESULT), "--upload", env=AWS_KEYS)
        host.run(host.sweep())
        assert len(host.json("status")["outbox"]) == 3


def test_a_github_job_does_not_hide_the_daemons_own_keys(new_host, bucket, github):
    host = new_host(uploads={"v3": bucket.target()}).start(env=AWS_KEYS)
    assert upload_states(host.run(host.sweep(RESULT), "--upload", env={**GITHUB_JOB, **github.oidc})) == {
        "v3": "delivered"
    }


def test_outputs_and_logs_go_to_s3_and_a_large_file_in_parts(host, bucket):
    host.configure(uploads={"files": bucket.target("s3")})
    sweep = host.sweep('echo said; head -c 40M /dev/urandom > "$SWEEP_OUTPUT/a b+c=%é.bin"; : > "$SWEEP_OUTPUT/empty"')
    run = host.run(sweep, "--upload", env=IN_CI)
    large, empty, log = bucket.writes()
    assert large.startswith("acme/widgets/12345678901/1/artifact/gh") and large.endswith(
        "/default/bench/1/a b+c=%é.bin"
    )
    with open(f"{run['tasks'][0]['output']}/a b+c=%é.bin", "rb") as file:
        assert bucket.get(large)["Body"].read() == file.read() and bucket.get(large)["ETag"].endswith('-3"')
    assert (bucket.get(log)["Body"].read(), bucket.get(empty)["ContentLength"]) == (b"said\n", 0)


def test_nothing_is_uploaded_while_a_task_is_measured(host, bucket):
    host.configure(uploads={"v3": bucket.target()})
    host.run(host.sweep(RESULT))
    sweep = host.sweep(BLOCK)
    host.submit(sweep)
    sweep.await_block()
    client = host.spawn("upload", 1, env=AWS_KEYS)
    assert wait_until(lambda: host.json("status")["outbox"])[0]["tries"] == 0 and bucket.writes() == []
    sweep.release()
    assert client.wait() == 0 and len(bucket.writes()) == 1


def test_lent_credentials_reach_nothing_and_are_asked_for_after_a_restart(host, bucket):
    host.configure(uploads={"v3": bucket.target()})
    sweep = host.sweep(f"env; {RESULT}; {BLOCK}", hooks={"setup": "env"})
    run = host.submit(sweep, "--upload", env=IN_CI)
    sweep.await_block()
    host.restart()
    sweep.release()
    wait_until(lambda: "needs AWS_ACCESS_KEY_ID" in host.ctl("status").stdout, "the upload to wait")
    assert upload_states(host.wait(run, env=AWS_KEYS)) == {"v3": "delivered"}
    assert [host.files_holding(value, sweep.path) for value in AWS_KEYS.values()] == [[], []]


def test_systemd_credentials_serve_when_none_are_lent(new_host, bucket):
    host = new_host(uploads={"v3": bucket.target()})
    write_files(host.root / "credentials", {name: f"{value}\n" for name, value in AWS_KEYS.items()})
    host.start(env={"CREDENTIALS_DIRECTORY": str(host.root / "credentials")})
    host.run(host.sweep(f"env; {RESULT}"), "--upload")
    assert bucket.writes()[0].startswith("v3/local/sweep1/") and "CREDENTIALS" not in host.ctl("logs", 1).stdout


def test_github_oidc_gives_a_role_and_the_job_id_is_looked_up(host, bucket, github):
    sts = boto3.client(
        "sts", "us-east-1", endpoint_url=bucket.url, config=boto3.session.Config(proxies={}), **bucket.keys
    )
    github.role_keys = sts.assume_role(RoleArn="arn:aws:iam::1:role/any", RoleSessionName="test")["Credentials"]
    github.jobs = [
        {"id": n, "runner_name": "gpu-1" if n < 4 else "other", "started_at": f"202{n}"} for n in range(1, 6)
    ]
    target = bucket.target(role_arn="arn:aws:iam::1:role/up", role_duration="5h", sts_endpoint=f"{github.url}/sts")
    host.configure(uploads={"v3": target})
    variables = {**GITHUB_JOB, **github.env, **github.oidc, "JOB_ID": "", "RUNNER_NAME": "gpu-1"}
    expired = {**variables, "ACTIONS_ID_TOKEN_REQUEST_TOKEN": "of-a-job-that-ended"}
    (upload,) = host.run(host.sweep(RESULT), "--upload", env=expired, expect=1)["uploads"]
    assert upload["state"] == "waiting" and "sweepctl upload 1 --to v3" in upload["reason"]
    host.ctl("upload", 1, env=variables)
    assert "/12345678901/3/" in bucket.writes()[0]
    assert github.requests[-2].query["audience"] == "sts.amazonaws.com"
    assert github.requests[-1].form().items() >= {"RoleArn": target["role_arn"], "DurationSeconds": "18000"}.items()


def test_tls_is_verified(host):
    pem = host.root / "server.pem"
    subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(["openssl", "req", "-x509", "-nodes", *subject, "-keyout", pem, "-out", pem], capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)
    server = Scribe()
    server.socket = context.wrap_socket(server.socket, server_side=True)
    with server:
        target = {"type": "scribe", "url": server.url.replace("http", "https")}
        host.configure(uploads={"unknown": target, "known": {**target, "ca_file": os.fspath(pem)}})
        write_files(host.root, torchbench_result())
        host.ctl("import", "in")
        assert "certificate" in host.ctl("upload", 1, "--to", "unknown", env=SCRIBE_TOKEN, expect=1).stdout
        assert server.forms == [] and host.ctl("upload", 1, "--to", "known", env=SCRIBE_TOKEN) and server.forms


def messages_in(form):
    return [{**envelope, "message": json.loads(envelope["message"])} for envelope in json.loads(form["logs"])]


def test_scribe_gets_bounded_batches_and_a_possible_duplicate_is_admitted(host, scribe):
    host.configure(uploads={"scribe": {"type": "scribe", "url": scribe.url}})
    write_files(host.root, torchbench_result(tests=11))
    host.ctl("import", "in/r.json")
    assert "no TorchBench score" in host.ctl("upload", 1, env=SCRIBE_TOKEN, expect=1).stdout and scribe.forms == []
    host.ctl("import", "in")
    scribe.faults = [None, "lost"]
    assert "may be there twice" in host.ctl("upload", 2, env=SCRIBE_TOKEN).stdout
    assert [len(messages_in(form)) for form in scribe.forms] == [500, 500, 500, 100, 1] and scribe.forms[
        1
    ] == scribe.forms[2]
    assert messages_in(scribe.forms[-1])[0]["message"]["float"] == {
        "torchbench_score_total": 990,
        "torchbench_score_delta": 1,
    }


def test_a_regression_is_filed_once_and_commented_on_after_that(host, github):
    host.configure(uploads={"tracker": {"type": "github-issue", "repo": "acme/widgets", "labels": ["perf"]}})
    sweep = host.sweep(f"[ $SWEEP_CONFIG = $LACKS ] || {RESULT}", "ab")
    for lacks, faults in [("none", []), ("b", ["lost"]), ("b", ["lost"])]:
        github.faults = faults
        host.run(sweep, "--upload", "--var", f"LACKS={lacks}", env=github.env)
    ((issue,), (comment,)) = github.issues[2:], github.comments
    assert (issue["title"], issue["labels"]) == ("Performance regression in sweep1", ["perf"])
    assert "1 missing" in issue["body"] and "Run 3" in comment["body"]
    reply = host.ctl(
        "run", sweep, "--upload", "--var", "LACKS=b", env={**github.env, "GITHUB_TOKEN": "revoked-token"}, expect=1
    )
    assert "Bad credentials" in unwrapped(reply.stdout) and host.files_holding("revoked-token") == []


@needs_golden
def test_v3_objects_equal_upstreams(host, bucket):
    golden = SHARED_DATA / "results/golden/upload"
    host.configure(uploads={"v3": bucket.target()})
    host.ctl("import", golden / "input", env=IN_CI)
    host.ctl("upload", 1, env=AWS_KEYS)
    objects = json.loads((golden / "objects.json").read_text())
    assert bucket.writes() == [entry["key"] for entry in objects]
    their_host = json.loads((golden / "args.json").read_text())["runners"]
    for entry in objects:
        ours = [json.loads(line) for line in bucket.text(entry["key"]).split("\n")]
        for record in ours:
            record["timestamp"] = 1767225600
            if record["runners"][0].get("extra_info") == {"hostname": os.uname().nodename}:
                record["runners"] = their_host
        assert ours == [json.loads(line) for line in (golden / entry["body_gunzipped"]).read_text().split("\n")]


@needs_golden
@pytest.mark.parametrize("case", ["v1/a", "v1/b", "v2/a", "v2/b"])
def test_scribe_messages_equal_upstreams(host, scribe, case):
    version, name = case.split("/")
    golden = SHARED_DATA / "torchbench/golden" / version
    host.configure(uploads={"scribe": {"type": "scribe", "url": scribe.url}})
    host.ctl("import", golden / f"scribe/{name}.json", golden / f"expected/{name}.score.json")
    host.ctl("upload", 1, env=SCRIBE_TOKEN)
    for number, form in zip((1, 2), scribe.forms, strict=True):
        theirs = dict(urllib.parse.parse_qsl((golden / f"scribe/{name}.request{number}.form").read_text()))
        ours = messages_in(form)
        for envelope in ours:
            envelope["message"]["int"]["time"] = 1700000000
        assert (form["access_token"], ours) == (theirs["access_token"], messages_in(theirs))
