"""Real MinIO and ClickHouse servers, a proxy that injects faults, and stand-ins for GitHub, STS and Scribe.

All listen on loopback. The stand-ins follow those services' documentation.
"""

import contextlib
import copy
import gzip
import http.client
import http.server
import json
import shutil
import socket
import struct
import subprocess
import threading
import urllib.parse
import urllib.request
import uuid

import boto3

from support.host import wait_until

AWS_KEYS = {"AWS_ACCESS_KEY_ID": "test-key-id", "AWS_SECRET_ACCESS_KEY": "test-secret-key"}
GITHUB_JOB = {
    "GITHUB_ACTIONS": "true",
    "GITHUB_REPOSITORY": "acme/widgets",
    "GITHUB_REF": "refs/heads/main",
    "GITHUB_SHA": "1" * 40,
    "GITHUB_RUN_ID": "12345678901",
    "GITHUB_RUN_ATTEMPT": "1",
    "JOB_ID": "34567890123",
}
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextlib.contextmanager
def running(command, health, log, env=None):
    def is_up():
        assert server.poll() is None, log.read_text()
        with contextlib.suppress(OSError):
            return DIRECT.open(health)

    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output, env=env) as server:
        try:
            wait_until(is_up, command[0])
            yield
        finally:
            server.kill()


class Bucket:
    def __init__(self, url):
        self.url = url
        self.name = uuid.uuid4().hex
        config = boto3.session.Config(proxies={})
        self.keys = {name.lower(): value for name, value in AWS_KEYS.items()}
        self.client = boto3.client("s3", "us-east-1", endpoint_url=url, config=config, **self.keys)
        self.client.create_bucket(Bucket=self.name)
        # So that a second write of a key shows.
        self.client.put_bucket_versioning(Bucket=self.name, VersioningConfiguration={"Status": "Enabled"})

    def target(self, kind="v3", **keys):
        return {"type": kind, "bucket": self.name, "endpoint": self.url, **keys}

    def writes(self):
        return sorted(
            version["Key"] for version in self.client.list_object_versions(Bucket=self.name).get("Versions", [])
        )

    def get(self, key):
        return self.client.get_object(Bucket=self.name, Key=key)

    def text(self, key):
        return gzip.decompress(self.get(key)["Body"].read()).decode()

    def records(self):
        return [
            json.loads(line) for key in self.writes() if key.startswith("v3/") for line in self.text(key).split("\n")
        ]


@contextlib.contextmanager
def run_minio(folder):
    address = f"127.0.0.1:{free_port()}"
    settings = dict(zip(("MINIO_ROOT_USER", "MINIO_ROOT_PASSWORD"), AWS_KEYS.values(), strict=True))
    settings |= dict.fromkeys(("MINIO_UPDATE", "MINIO_BROWSER", "MINIO_CALLHOME_ENABLE"), "off") | {"HOME": str(folder)}
    command = [shutil.which("minio"), "server", "--address", address, "--certs-dir", folder / "certs", folder / "s3"]
    with running(command, f"http://{address}/minio/health/cluster", folder / "minio.log", settings):
        yield f"http://{address}"


class Table:
    def __init__(self, url):
        self.url = url
        self.name = f"t{uuid.uuid4().hex}"

    def target(self, **keys):
        return {"type": "clickhouse", "url": self.url, "table": self.name, **keys}

    def rows(self, columns="*"):
        """Without FINAL, so that a row that was sent twice shows."""
        query = f"SELECT {columns} FROM {self.name} FORMAT JSONEachRow"
        address = f"{self.url}/?output_format_json_quote_64bit_integers=0"
        return [json.loads(line) for line in DIRECT.open(address, query.encode())]


@contextlib.contextmanager
def run_clickhouse(folder):
    port = free_port()
    (folder / "users.xml").write_text(
        "<yandex><profiles><default/></profiles><quotas><default/></quotas><users><default><password/>"
        "<networks><ip>127.0.0.1</ip></networks><profile>default</profile><quota>default</quota></default></users></yandex>"
    )
    (folder / "server.xml").write_text(
        "<yandex><logger><console>1</console><level>warning</level></logger><listen_host>127.0.0.1</listen_host>"
        f"<http_port>{port}</http_port><path>{folder}/data/</path><mark_cache_size>5368709120</mark_cache_size>"
        f"<users_config>{folder}/users.xml</users_config></yandex>"
    )
    url = f"http://127.0.0.1:{port}"
    with running([find_clickhouse(), f"--config-file={folder}/server.xml"], f"{url}/ping", folder / "clickhouse.log"):
        DIRECT.open(url, b"SYSTEM STOP MERGES")
        yield url


def find_clickhouse():
    return shutil.which("clickhouse-server") or shutil.which("clickhouse-server", path="/usr/sbin")


class Request(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def serve(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.route, _, query = self.path.partition("?")
        self.query = dict(urllib.parse.parse_qsl(query))
        self.server.requests.append(copy.copy(self))
        with contextlib.suppress(BrokenPipeError, ConnectionResetError):
            self.server.answer(self)

    do_GET = do_HEAD = do_PUT = do_POST = do_PATCH = do_DELETE = serve

    def form(self):
        return dict(urllib.parse.parse_qsl(self.body.decode()))

    def reply(self, status, body=b"", headers=()):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {**dict(headers), "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def reset(self):
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.close_connection = True

    def log_message(self, *_):
        pass


class Server(http.server.ThreadingHTTPServer):
    """`faults` are used up in order, by the requests that write. A function is called once its request is accepted."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Request)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.faults = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def answer(self, request):
        fault = self.faults.pop(0) if self.faults and request.command in ("PUT", "POST") else None
        if isinstance(fault, int):
            return request.reply(fault, b"no", {"Retry-After": "1"} if fault == 429 else {})
        if fault == "stall":
            request.rfile.read()
        answer = None if fault in ("reset", "stall") else self.accept(request)
        if callable(fault):
            fault()
        return request.reset() if fault else request.reply(*answer)


class Proxy(Server):
    def __init__(self, upstream):
        super().__init__()
        self.upstream = urllib.parse.urlsplit(upstream).netloc

    def accept(self, request):
        with contextlib.closing(http.client.HTTPConnection(self.upstream)) as connection:
            headers = {name: value for name, value in request.headers.items() if name != "Expect"}
            connection.request(request.command, request.path, request.body, headers)
            reply = connection.getresponse()
            own = ("content-length", "transfer-encoding", "connection")
            return reply.status, reply.read(), [pair for pair in reply.getheaders() if pair[0].lower() not in own]


class Scribe(Server):
    def __init__(self):
        super().__init__()
        self.forms = []

    def accept(self, request):
        self.forms.append(request.form())
        return 200, {}


class Chat(Server):
    """Stands in for Slack's and Mattermost's incoming webhooks."""

    SECRET = "k3yOfTheChannel42"

    def __init__(self):
        super().__init__()
        self.hook = f"{self.url}/hooks/{self.SECRET}"
        self.messages = []

    def accept(self, request):
        assert (request.route, request.headers["Content-Type"]) == (f"/hooks/{self.SECRET}", "application/json")
        self.messages.append(json.loads(request.body))
        return 200, b"ok"

    def events(self):
        return [message["event"] for message in self.messages]


class GitHub(Server):
    """Also the runner's OIDC endpoint, the artifacts' storage, and an STS that hands out `role_keys`."""

    TOKEN = "github-test-token"

    def __init__(self):
        super().__init__()
        self.env = {"GITHUB_TOKEN": self.TOKEN, "GITHUB_API_URL": self.url}
        self.oidc = {
            "ACTIONS_ID_TOKEN_REQUEST_URL": f"{self.url}/oidc?v=1",
            "ACTIONS_ID_TOKEN_REQUEST_TOKEN": self.TOKEN,
        }
        self.issues = [{"number": 1, "body": None}, {"number": 2, "body": "", "pull_request": {}}]
        self.comments = []
        self.jobs = []
        self.artifacts = {}
        self.conclusion = "failure"
        self.role_keys = {}
        self.login = "github-actions[bot]"

    def page(self, request, items, key=None):
        number = int(request.query.get("page", 0))
        link = {"Link": f'<{self.url}{request.route}?page={number + 1}>; rel="next"'} if items[2 * number + 2 :] else {}
        part = items[2 * number : 2 * number + 2]
        return 200, {key: part} if key else part, link

    def accept(self, request):
        parts = request.route.split("/")
        if parts[1] == "storage":
            content = list(self.artifacts.values())[int(parts[2])]
            return (400, b"a token came along") if "Authorization" in request.headers else (200, content)
        if parts[1] == "sts":
            assert request.form()["WebIdentityToken"] == "identity-token" and "Authorization" not in request.headers
            keys = "".join(f"<{name}>{value}</{name}>" for name, value in self.role_keys.items())
            return 200, f"<Response><Result><Credentials>{keys}</Credentials></Result></Response>".encode()
        if request.headers["Authorization"] != f"Bearer {self.TOKEN}":
            return 401, {"message": f"Bad credentials: {request.headers['Authorization']}"}
        return (200, {"value": "identity-token"}) if parts[1] == "oidc" else self.api(request, parts)

    def api(self, request, parts):
        if parts[1] == "user":
            return (403, {}) if self.login.endswith("[bot]") else (200, {"login": self.login})
        if request.command == "PATCH":
            (self.comments if parts[-2] == "comments" else self.issues)[int(parts[-1]) - 1].update(
                json.loads(request.body)
            )
            return 200, {}
        if request.command == "POST":
            items = self.comments if parts[-1] == "comments" else self.issues
            number = len(items) + 1
            items.append({"id": number, "number": number, "user": {"login": self.login}, **json.loads(request.body)})
            return 201, items[-1]
        if parts[-1] == "zip":
            expired = list(self.artifacts.values())[int(parts[-2])] is None
            return (410, {}) if expired else (302, b"", {"Location": f"{self.url}/storage/{parts[-2]}?signature=x"})
        if parts[-2] == "attempts":
            return 200, {"conclusion": self.conclusion, "head_branch": "nightly", "head_sha": "2" * 40}
        if parts[-1] == "artifacts":
            return self.page(request, [{"id": n, "name": name} for n, name in enumerate(self.artifacts)], "artifacts")
        return self.page(request, getattr(self, parts[-1]), "jobs" if parts[-1] == "jobs" else None)
