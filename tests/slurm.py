"""A Slurm of one node, on loopback, with an array limit of four."""

import contextlib
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

from helpers import wait_until

CONFIGURATION = """
ClusterName=regiv
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket={folder}/munge.sock
StateSaveLocation={folder}
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
MaxArraySize=4
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
NodeName={host} NodeAddr=127.0.0.1 CPUs=3 RealMemory=4000
PartitionName=main Nodes=ALL Default=YES State=UP
"""


def is_available():
    programs = ("slurmctld", "slurmd", "sbatch", "munged", "mungekey")
    return all(map(shutil.which, programs)) and os.geteuid() == 0


def ask(*command):
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout


def _free_ports():
    with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
        return first.getsockname()[1], second.getsockname()[1]


@contextlib.contextmanager
def running(monkeypatch):
    # Not under pytest's folder: a socket's path must be short.
    with tempfile.TemporaryDirectory(prefix="slurm") as folder:
        host, daemons = socket.gethostname().partition(".")[0], []
        Path(folder, "spool").mkdir()
        Path(folder, "slurm.conf").write_text(
            CONFIGURATION.format(host=host, folder=folder, ports=_free_ports())
        )
        monkeypatch.setenv("SLURM_CONF", f"{folder}/slurm.conf")
        subprocess.run(["mungekey", "--create", f"--keyfile={folder}/key"], check=True)
        files = [f"--{name}-file={folder}/{name}" for name in ("key", "pid", "seed")]

        def serve(*command):
            daemons.append(subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL))

        try:
            serve("munged", "--foreground", "--force", f"--socket={folder}/munge.sock", *files)
            wait_until(Path(folder, "munge.sock").exists)
            serve("slurmctld", "-D")
            serve("slurmd", "-D")
            wait_until(lambda: "idle" in ask("sinfo", "--noheader"))
            yield
        finally:
            try:
                ask("scancel", "--partition=main", "--signal=KILL")
                ask("scancel", "--partition=main")
                wait_until(lambda: not ask("squeue", "--noheader"))
            finally:
                for daemon in reversed(daemons):
                    daemon.kill()
                    daemon.wait()
