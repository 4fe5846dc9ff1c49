"""A data set holds its scenes whole, and each asset once."""

import numpy as np
from array_record.python.array_record_data_source import ArrayRecordDataSource

from mbjax.core.arrays import take, tree_digest
from mbjax.sim.episodes import observed
from mbjax.sim.scenes.storage import scene_parts


def test_a_stored_scene_is_the_one_that_was_drawn(house_dataset, simulator, draw, stored_scene, scene_digest):
    drawn = {scene_digest(item.scene): item.scene for item in draw(simulator, house_dataset.manifest.tally.attempted)}
    for number in range(len(house_dataset)):
        stored = stored_scene(house_dataset, number)
        original = drawn.pop(scene_digest(stored))
        assert tree_digest(simulator.lay_out([stored])) == tree_digest(simulator.lay_out([original]))
        start, filmer = observed(stored, house_dataset[number].steps), simulator.filmer
        pictures = [filmer.frames(filmer.build_set(own), take(start, [0])).color for own in (stored, original)]
        np.testing.assert_array_equal(*pictures)


def test_each_asset_is_stored_once_across_shards(house_dataset, stored_scene):
    used = [name for number in range(len(house_dataset)) for name in scene_parts(stored_scene(house_dataset, number))]
    records = ArrayRecordDataSource(sorted(map(str, house_dataset.folder.glob("shards/*.assets.*"))))
    assert len(house_dataset.manifest.shard_assets) > 1
    assert len(records) == len(set(used)) < len(used) / 2
