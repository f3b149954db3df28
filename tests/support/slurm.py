"""A real slurmctld, munge and two slurmd nodes with fake GPUs, in a network of their own. It needs root."""

import contextlib
import os
import shutil
import stat
import subprocess

from support.host import Host, wait_until, write_files

PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
NODES = ("n1", "n2")
CONF = """ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket={root}/munge.sock
StateSaveLocation={root}/state
SlurmctldPidFile={root}/controller.pid
SlurmdSpoolDir={root}/%n
SlurmdPidFile={root}/%n.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
SlurmdParameters=config_overrides
JobCompType=jobcomp/filetxt
JobCompLoc={root}/jobs.txt
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
MailProg=/bin/true
MessageTimeout=4
ReturnToService=2
GresTypes=gpu
NodeName=n[1-2] NodeHostname=localhost NodeAddr=127.0.0.1 Port=[17001-17002] CPUs=2 Gres=gpu:fake:2
PartitionName=gpu Nodes=ALL Default=YES State=UP
PartitionName=urgent Nodes=ALL PriorityTier=2
PartitionName=closed Nodes=ALL State=DOWN
"""
# Slurm cannot resolve localhost on a host that has no other address.
NETWORK = "ip link set lo up && ip addr add 127.0.0.2/8 dev lo && hostname localhost && echo up && read -r _"


def obstacle():
    """Why a cluster cannot be started here, if it cannot."""
    if os.geteuid() != 0:
        return "Slurm needs root"
    if missing := [
        tool for tool in ("slurmctld", "slurmd", "sbatch", "munged", "ip") if not shutil.which(tool, path=PATH)
    ]:
        return f"not installed: {', '.join(missing)}"
    if subprocess.run(["unshare", "--net", "--uts", "--pid", "--fork", "--mount-proc", "true"]).returncode:
        return "Slurm needs namespaces of its own"
    return None


class Cluster:
    def __init__(self, root):
        self.root = root
        self.variables = {"PATH": PATH, "SLURM_CONF": str(root / "slurm.conf")}
        self.processes = {}
        write_files(
            root, {"slurm.conf": CONF.format(root=root), "gres.conf": f"Name=gpu Type=fake File={root}/gpu[0-1]\n"}
        )
        (root / "hosts").write_text(f"127.0.0.1 localhost {' '.join(NODES)}\n")
        for name in ("state", *NODES):
            (root / name).mkdir()
        for index in range(2):
            os.mknod(root / f"gpu{index}", stat.S_IFCHR | 0o666, os.makedev(1, 3))

    def __enter__(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.network = subprocess.Popen(
            ["unshare", "--net", "--uts", "bash", "-c", NETWORK], env=self.variables, **pipes
        )
        assert self.network.stdout.readline() == b"up\n"
        self.inside = ["nsenter", f"--target={self.network.pid}", "--net", "--uts"]
        try:
            self.call("mungekey", "--create", f"--keyfile={self.root}/munge.key")
            files = {"key-file": "key", "socket": "sock", "pid-file": "pid", "seed-file": "seed"}
            self.spawn("munge", "munged", "-F", *(f"--{flag}={self.root}/munge.{end}" for flag, end in files.items()))
            wait_until((self.root / "munge.sock").exists, "munge")
            self.mend()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for name in reversed(list(self.processes)):
            self.stop(name)
        self.network.communicate()

    def spawn(self, name, *command):
        with (self.root / f"{name}.log").open("ab") as log:
            self.processes[name] = subprocess.Popen(
                [*self.inside, *command], env=self.variables, stdout=log, stderr=log
            )

    def stop(self, name):
        """A node dies at once, with all of its jobs."""
        process = self.processes.pop(name)
        process.kill() if name in NODES else process.terminate()
        process.wait()

    def call(self, *command, check=True):
        return subprocess.run(
            [*self.inside, *command], env=self.variables, capture_output=True, text=True, check=check
        ).stdout

    def start_node(self, node, first="true"):
        """With its own name, pids and mounts, as on another machine. `first` is shell."""
        self.spawn(
            node,
            "unshare",
            "--uts",
            "--pid",
            "--mount-proc",
            "--kill-child",
            "bash",
            "-c",
            f"hostname {node}; mount --bind {self.root}/hosts /etc/hosts; {first}; slurmd -D -N {node} & wait",
        )

    def start_controller(self):
        self.spawn("controller", "slurmctld", "-D")

    def fail_node(self, node):
        self.stop(node)
        self.call("scontrol", "update", f"NodeName={node}", "State=DOWN", "Reason=killed")

    def mend(self):
        """Starts whatever is not running, and waits for two idle nodes."""
        if "controller" not in self.processes:
            self.start_controller()
        for node in set(NODES) - set(self.processes):
            self.start_node(node)
        wait_until(lambda: "UP" in self.call("scontrol", "ping", check=False), "the controller")
        self.set_partition("UP")
        wait_until(
            lambda: self.call("sinfo", "-h", "-p", "gpu", "-o", "%D %t", check=False) == "2 idle\n", "two idle nodes"
        )

    def set_partition(self, state):
        self.call("scontrol", "update", "PartitionName=gpu", f"State={state}")

    def jobs(self, states="all"):
        """Each one's id and name."""
        return dict(line.split() for line in self.call("squeue", "-h", "-t", states, "-o", "%i %j").splitlines())


class SubmitHost(Host):
    def __init__(self, root, cluster, **settings):
        self.network = cluster.inside
        super().__init__(root, **settings)
        self.environment["SLURM_CONF"] = cluster.variables["SLURM_CONF"]

    def daemon_command(self):
        return [*self.network, *super().daemon_command()]

    def sweep(self, *arguments, **settings):
        return super().sweep(*arguments, executor="slurm", **settings)


@contextlib.contextmanager
def submit_host(root, cluster, **settings):
    root.mkdir()
    host = SubmitHost(root, cluster, **settings).start()
    try:
        yield host
    finally:
        host.close()
