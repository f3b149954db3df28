"""A real HTTP server as a job's service."""

from support.host import job

SERVER = 'echo $$ >> "$SWEEP_DIR/pids"; exec python3 -u -m http.server -b 127.0.0.1 $SWEEP_PORT'
FETCH = r"exec 3<>/dev/tcp/127.0.0.1/$SWEEP_PORT; printf 'GET / HTTP/1.0\r\n\r\n' >&3; grep -c '200 OK' <&3"


def served(run, **keys):
    return job(run, service={"run": SERVER}, **keys)


def server_pids(sweep):
    return [int(line) for line in sweep.lines("pids")]
