"""What S3, STS and GitHub are documented to do besides succeeding."""

import io
import zipfile

import boto3
import pytest

from support.host import RESULT
from support.services import AWS_KEYS, GITHUB_JOB, Proxy

LOSES_A_BENCHMARK = f"[ $SWEEP_CONFIG = b ] || {RESULT}"


def error(code):
    return f"<Error><Code>{code}</Code><Message>for now</Message></Error>".encode()


def answer_first(server, is_meant, *reply):
    """The first request that is meant gets `reply` in place of the server's own."""
    accept, replies = server.accept, [reply]
    server.accept = lambda request: replies.pop() if replies and is_meant(request) else accept(request)
    return replies


@pytest.mark.parametrize("code", ["InvalidIdentityToken", "Throttling"])
def test_stss_passing_errors_are_retried(host, bucket, github, code):
    config = boto3.session.Config(proxies={})
    sts = boto3.client("sts", "us-east-1", endpoint_url=bucket.url, config=config, **bucket.keys)
    github.role_keys = sts.assume_role(RoleArn="arn:aws:iam::1:role/any", RoleSessionName="test")["Credentials"]
    unsent = answer_first(github, lambda request: request.route.startswith("/sts"), 400, error(code))
    host.configure(uploads={"v3": bucket.target(role_arn="arn:aws:iam::1:role/up", sts_endpoint=f"{github.url}/sts")})
    host.run(host.sweep(RESULT), "--upload", env=GITHUB_JOB | github.env | github.oidc)
    assert not unsent and len(bucket.writes()) == 1


def test_an_error_inside_a_200_does_not_count_as_delivered(host, bucket):
    with Proxy(bucket.url) as proxy:
        unsent = answer_first(
            proxy, lambda r: r.command == "POST" and "uploadId" in r.query, 200, error("InternalError")
        )
        host.configure(uploads={"files": bucket.target("s3", endpoint=proxy.url)})
        host.run(host.sweep('head -c 20M /dev/zero > "$SWEEP_OUTPUT/big"'), "--upload", env=AWS_KEYS | GITHUB_JOB)
    assert not unsent and any(key.endswith("/big") for key in bucket.writes())


def test_a_renamed_repository_is_followed(host, github):
    accept = github.accept

    def moved(request):
        if "/acme/old/" not in request.path:
            return accept(request)
        location = github.url + request.path.replace("/repos/acme/old/", "/repositories/7/")
        return 301 if request.command == "GET" else 307, {}, {"Location": location}

    github.accept = moved
    host.configure(uploads={"issue": {"type": "github-issue", "repo": "acme/old"}})
    host.run(host.sweep(LOSES_A_BENCHMARK, "ab"), "--upload", env=github.env)
    assert "1 missing" in github.issues[2]["body"]


@pytest.mark.parametrize("login", ["perf-team", "github-actions[bot]"])
def test_a_mark_counts_only_in_the_tokens_own_posts(host, github, login):
    github.login = login
    host.configure(uploads={"issue": {"type": "github-issue", "repo": "acme/widgets"}})
    sweep = host.sweep(LOSES_A_BENCHMARK, "ab")
    host.run(sweep, "--upload", env=github.env)
    github.issues[2]["user"] = {"login": "stranger"}
    for _ in range(2):
        host.run(sweep, "--upload", env=github.env)
    assert (len(github.issues[2:]), len(github.comments)) == (2, 1)


def test_import_takes_logs_and_the_artifacts_in_a_bucket(host, github, bucket):
    report = io.BytesIO()
    with zipfile.ZipFile(report, "w") as archive:
        archive.writestr("test/inductor_demo.csv", "dev,name,batch_size,speedup\ncuda,resnet50,32,1.25\n")
    name = "test-reports-test-inductor_timm_perf-2-5-linux.gpu_7.zip"
    bucket.client.put_object(Bucket=bucket.name, Key=f"acme/widgets/42/2/artifact/{name}", Body=report.getvalue())
    github.artifacts = {"logs-runattempt2-test.zip": report.getvalue()}
    source = ["--github-run", 42, "--attempt", 2, "--artifacts-url", f"{bucket.url}/{bucket.name}"]
    host.ctl("import", *source, env=GITHUB_JOB | github.env | AWS_KEYS)
    assert [row["value"] for row in host.json("results", 1) if row["metric"] == "speedup"] == [1.25]
    assert {path.name for path in host.state.rglob("*.zip")} == {name, "logs-test.zip"}
