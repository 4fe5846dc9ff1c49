"""Real processes on loopback that stand in for the hosts of a pod."""

import contextlib
import os
import socket
import subprocess
import sys
import tempfile
from typing import NamedTuple


class Ended(NamedTuple):
    status: int
    stdout: str
    stderr: str


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return f"127.0.0.1:{server.getsockname()[1]}"


def run_processes(commands, devices=2, timeout_s=900, **environment):
    """Runs Python with each list of arguments, all at once. None of them outlives the call."""
    environment = (
        os.environ | {"JAX_PLATFORMS": "cpu", "JAX_NUM_CPU_DEVICES": str(devices), "MBJAX_DEVICES": ""} | environment
    )
    with contextlib.ExitStack() as stack:
        jobs = []
        for command in commands:
            out, err = (stack.enter_context(tempfile.TemporaryFile("w+")) for _ in range(2))
            job = subprocess.Popen([sys.executable, *map(str, command)], env=environment, stdout=out, stderr=err)
            stack.enter_context(job)
            stack.callback(job.kill)
            jobs.append((job, out, err))
        return [Ended(job.wait(timeout_s), _text(out), _text(err)) for job, out, err in jobs]


def run_command(*arguments, hosts=2, **options):
    """Runs `mbjax ARGUMENTS --json` as one job of so many hosts."""
    flags = ["--coordinator", free_address(), "--num-hosts", hosts, "--host-id"]
    commands = [["-m", "mbjax", *arguments, "--json", *([*flags, host] if hosts > 1 else [])] for host in range(hosts)]
    return run_processes(commands, **options)


def run_script(code, *arguments, hosts=2, host_timeout_s=120, **options):
    """Runs code on each host of one job, inside `join_hosts`, with `arguments` as `sys.argv[1:]`."""
    script = "import sys, mbjax\nwith mbjax.join_hosts({!r}, {}, {}, timeout_s={}): exec({!r})"
    address = free_address()
    commands = [["-c", script.format(address, hosts, host, host_timeout_s, code), *arguments] for host in range(hosts)]
    return run_processes(commands, **options)


def _text(file):
    file.seek(0)
    return file.read()
