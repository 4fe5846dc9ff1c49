import json

import jax
import pytest
from support.processes import run_script

import mbjax
from mbjax.core import hosts

AGREE_THEN_FAIL = """
import json, time
from mbjax.core import hosts
from mbjax.core.folders import claim_folder

def refusal(folder, settings):
    try:
        with claim_folder(folder, settings, "*"):
            pass
    except mbjax.InputError as error:
        return str(error)

host = hosts.index()
seen = [hosts.gather("numbers", 10 * turn + host) for turn in range(3)], hosts.share("word", f"of {host}")
folder = sys.argv[1]
claims = [refusal(folder, {"job": "a"}), refusal(folder, {"job": "b"}), refusal(f"{folder}/c", {"job": "c", "n": host})]
print(json.dumps([*seen, *claims]), flush=True)
if host == 1:
    raise OSError("the disk is on fire")
time.sleep(600)
"""


def test_two_hosts_agree_share_refusals_and_end_together(tmp_path):
    first, second = run_script(AGREE_THEN_FAIL, tmp_path, timeout_s=120)
    assert first.stdout == second.stdout, first.stderr + second.stderr
    numbers, word, free, taken, unlike = json.loads(first.stdout)
    assert (numbers, word, free) == ([[0, 1], [10, 11], [20, 21]], "of 0", None)
    assert "not written by `mbjax b`" in taken
    assert unlike == "settings.n is 0 on host 0 but 1 on host 1."
    assert (first.status, second.status) == (hosts.ENDED_BY_PEER, 1)
    assert "Host 1 failed: the disk is on fire" in first.stderr


@pytest.mark.slow
def test_a_slow_host_is_named():
    code = "import time; from mbjax.core import hosts; time.sleep(600 * hosts.index()); hosts.barrier('lunch', 1)"
    for host in run_script(code, timeout_s=120):
        assert host.status
        assert "at 'lunch': host 1 did not come within 1 s" in host.stderr


@pytest.mark.slow
@pytest.mark.parametrize(("lost", "signal"), [(0, 9), (1, 9), (1, 15)])
def test_a_lost_host_ends_the_other_with_a_reason(lost, signal):
    code = f"import os, time, jax\nif jax.process_index() == {lost}: os.kill(os.getpid(), {signal})\ntime.sleep(600)"
    ended = run_script(code, host_timeout_s=20, timeout_s=120)
    assert ended[lost].status == -signal
    assert ended[1 - lost].status
    assert "another task died" in ended[1 - lost].stderr


def test_nothing_is_detected_unless_asked(monkeypatch):
    def initialize(*address, cluster_detection_method, **_):
        raise RuntimeError(cluster_detection_method)

    monkeypatch.setattr(jax.distributed, "initialize", initialize)
    monkeypatch.setattr(hosts, "_timeout_s", hosts.TIMEOUT_S)
    for name in ("JOB_ID", "STEP_NODELIST", "NTASKS", "PROCID", "LOCALID"):
        monkeypatch.setenv(f"SLURM_{name}", "1")
    with mbjax.join_hosts():
        assert (hosts.count(), hosts.leads(), hosts.gather("alone", 7)) == (1, True, [7])
    with pytest.raises(mbjax.InputError, match="deactivate"), mbjax.join_hosts("127.0.0.1:1", 2, 0):
        pass
    with pytest.raises(mbjax.InputError, match="hosts: slurm"), mbjax.join_hosts(cluster="slurm"):
        pass
    monkeypatch.delenv("SLURM_PROCID")
    with pytest.raises(mbjax.InputError, match="not a task that srun started"), mbjax.join_hosts(cluster="slurm"):
        pass


@pytest.mark.parametrize(
    ("address", "message"),
    [
        (("127.0.0.1:1", 2, None), "together"),
        ((None, 2, 0), "together"),
        (("127.0.0.1", 2, 0), "must look like"),
        (("127.0.0.1:1", 2, 2), "counts from 0"),
        (("127.0.0.1:1", 0, 0), "num_hosts = 0"),
    ],
)
def test_a_bad_address_is_refused(address, message):
    with pytest.raises(mbjax.InputError, match=message):
        mbjax.join_hosts(*address)
