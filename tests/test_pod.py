"""Whole jobs on several hosts, on several devices, and on remote storage."""

import json

import pytest
from support.processes import run_command, run_script

import mbjax
from mbjax.core.config import to_plain

# Counts what each host and device really did, and asks of both hosts what training does.
WATCHED = """
import collections, json, jax
from mbjax.core.arrays import tree_digest
from mbjax.core.config import to_plain
from mbjax.core.progress import silent
from mbjax.jobs import drivers, evaluate, simulators
from mbjax.sim import filming, rollout

work, run, film = collections.defaultdict(set), rollout.Rollout.run, filming.Filmer.film

def watched_run(self, scenes, layout, driver, *rest):
    work["ran"] |= {self.robot.state(jax.numpy.asarray(layout.setup.joints[0])).device.id}
    return run(self, scenes, layout, driver, *rest)

def watched_film(self, takes, develop):
    takes = list(takes)
    work["drew"] |= {jax.tree.leaves(on)[0].device.id for on, _ in takes}
    return film(self, takes, develop)

rollout.Rollout.run, filming.Filmer.film = watched_run, watched_film
config = mbjax.data_config(sys.argv[1])
mbjax.generate(config, sys.argv[2], 35)
simulator = simulators.new_simulator(config.sim)
found = evaluate.run_evaluation(simulator, drivers.expert, 35, 0, False, silent, "")
examples = tree_digest([steps for _, _, steps in found.examples])
print(json.dumps([{name: len(ids) for name, ids in work.items()}, list(map(to_plain, found.results)), examples]))
"""


def result_of(ended):
    assert not any(host.status for host in ended), "\n".join(host.stderr for host in ended)
    assert not any(host.stdout for host in ended[1:]), ended[1].stdout
    return json.loads(ended[0].stdout)


@pytest.mark.slow
def test_two_hosts_store_what_one_does(data_config, tmp_path):
    """The quickest of these: without images, and on one device each."""
    one, two = tmp_path / "one", tmp_path / "two"
    mbjax.generate(data_config, one, 10, images=False)
    ended = run_command(
        "generate", one / "settings.json", "--out", two, "--episodes", 10, "--no-images", MBJAX_DEVICES="1"
    )
    assert result_of(ended)["kept"] == 10
    assert ["generate: 10/10" in host.stderr for host in ended] == [True, False]
    assert mbjax.Dataset(two).manifest == mbjax.Dataset(one).manifest
    assert mbjax.inspect(two, verify=True) == mbjax.inspect(one)
    assert not (two / "handover").exists()


@pytest.mark.slow
def test_a_remote_data_set_survives_a_failed_upload(dataset, data_config, bucket, storage, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(storage, "refuse_writes", "000002.frames")
        with pytest.raises(OSError, match=r"Cannot write gs://.*000002\.frames"):
            mbjax.generate(data_config, bucket, 10)
    with pytest.raises(mbjax.InputError, match="unfinished"):
        mbjax.Dataset(bucket)
    mbjax.generate(data_config, str(bucket), 10)
    assert mbjax.inspect(bucket, verify=True) == mbjax.inspect(dataset.folder)


@pytest.mark.slow
def test_every_device_of_two_hosts_works_and_the_results_are_those_of_one(dataset, tmp_path):
    settings = dataset.folder / "settings.json"
    (alone,) = run_script(WATCHED, settings, tmp_path / "one", hosts=1, devices=1)
    _, *expected = result_of([alone])
    for host in run_script(WATCHED, settings, tmp_path / "two", host_timeout_s=600):
        assert result_of([host]) == [{"ran": 2, "drew": 2}, *expected]
    assert mbjax.Dataset(tmp_path / "two").manifest == mbjax.Dataset(tmp_path / "one").manifest
    mbjax.Dataset(tmp_path / "two").verify()


@pytest.mark.slow
def test_mjx_puts_worlds_on_each_hosts_own_devices():
    code = """
import jax
from mbjax.jobs import probes
simulator = probes._simulator("jax")
scenes = probes._scenes(simulator, 1)
loaded = simulator.on_each_device(lambda _: simulator.physics.load(scenes, simulator.lay_out(scenes)), [0, 1])
for worlds, device in zip(loaded, jax.local_devices()):
    leaves = jax.tree.leaves((worlds, worlds.engine.model))
    print({leaf.device.id - device.id for leaf in leaves if isinstance(leaf, jax.Array)})
"""
    for host in run_script(code):
        assert host.stdout == "{0}\n{0}\n", host.stderr


@pytest.mark.slow
def test_houses_go_from_one_host_to_three_to_two_on_remote_storage(house_dataset, bucket):
    settings = house_dataset.folder / "settings.json"
    mbjax.generate(mbjax.data_config(str(settings)), bucket, 3)
    for hosts, episodes in ((3, 6), (2, 9)):
        job = run_command("generate", settings, "--out", bucket, "--episodes", episodes, hosts=hosts, devices=1)
        assert result_of(job)["kept"] == episodes
    assert mbjax.Dataset(bucket).manifest == house_dataset.manifest  # So each asset is stored once, too.
    assert result_of(run_command("replay", bucket)) == {"episodes": 9, "success": 1, "failures": {}}
    mbjax.inspect(bucket, bucket / "page", verify=True)
    assert house_dataset[0].instruction in (bucket / "page/report.html").read_text()


@pytest.mark.slow
def test_two_hosts_score_a_policy_as_one_does(run, dataset, data_config, bucket, tmp_path):
    score = mbjax.evaluate(run, data_config, 19, out=tmp_path / "one")
    job = run_command(
        "evaluate", run, dataset.folder / "settings.json", "--episodes", 19, "--out", bucket, MBJAX_DEVICES="1"
    )
    assert result_of(job) == to_plain(score)
    assert (bucket / "results.json").read_text() == (tmp_path / "one/results.json").read_text()
    assert (bucket / "media/failures_0.mp4").stat().length


@pytest.mark.slow
def test_a_full_disk_on_one_host_ends_both_with_its_reason(dataset, bucket, storage, monkeypatch):
    monkeypatch.setattr(storage, "refuse_writes", "000001.episodes")
    arguments = "generate", dataset.folder / "settings.json", "--out", bucket, "--episodes", 10, "--no-images"
    for host in run_command(*arguments, devices=1):
        assert host.status
        assert "000001.episodes" in host.stderr
        assert "Traceback" not in host.stderr
    assert not list(bucket.glob("shards/*.json"))


@pytest.mark.slow
def test_two_hosts_bake_what_one_generates(dataset, tmp_path):
    assert result_of(run_command("convert", dataset.folder, tmp_path, devices=1))["episodes"] == 10
    assert mbjax.Dataset(tmp_path).manifest.digest == dataset.manifest.digest
