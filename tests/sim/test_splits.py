"""What is held out for evaluation, and the settings that limit what training sees."""

import collections

import pytest

from mbjax.sim.assets.catalog import build_item
from mbjax.sim.scenes.arrangement import Split

SCENES = 120


@pytest.fixture(scope="module")
def both(make_simulator, draw):
    return [draw(make_simulator("fr3/place"), SCENES, split) for split in Split]


def work_furniture(scene):
    owners = [thing for thing in scene.fixtures for _ in thing.asset.colliders.shape]
    return owners[scene.surface].asset.digest


def textures(things):
    return {thing.material.texture.digest for thing in things if thing.material.texture.pixels.std() > 0}


USES = {
    "houses": lambda item: {item.notes["house"]},
    "furniture": lambda item: {work_furniture(item.scene)},
    "instances": lambda item: {thing.asset.digest for thing in (*item.scene.props, *item.scene.decor)},
    "textures": lambda item: textures((*item.scene.props, *item.scene.fixtures, *item.scene.decor)),
}


@pytest.mark.parametrize("what", USES)
def test_evaluation_shares_nothing_with_training(both, what):
    trained_on, held_out = (set().union(*map(USES[what], own)) for own in both)
    assert min(len(trained_on), len(held_out)) >= 20
    assert not trained_on & held_out


def test_a_bare_table_also_holds_out_objects_tables_and_textures(make_simulator, draw):
    def used(split):
        scenes = [item.scene for item in draw(make_simulator("quickstart"), 200, split)]
        assets = {thing.asset.digest for scene in scenes for thing in (*scene.props, scene.fixtures[0])}
        return assets, textures(thing for scene in scenes for thing in scene.fixtures)

    for trained_on, held_out in zip(*map(used, Split), strict=True):
        assert len(held_out) >= 5
        assert not trained_on & held_out


def test_unseen_categories_are_in_no_training_scene_even_as_decor(make_simulator, draw, both):
    novel = make_simulator("fr3/place", "ObjectsConfig.evaluation_categories = 'unseen'")
    unseen = {own.nouns[0] for item in draw(novel, 40, Split.EVALUATION) for own in item.objects}
    assert len(unseen) >= 10
    forbidden = {build_item(name, variant).asset.digest for name in unseen for variant in Split.TRAIN.variants}
    assert not forbidden & set().union(*map(USES["instances"], both[Split.TRAIN]))
    assert unseen & {item.objects[0].nouns[0] for item in both[Split.EVALUATION]}  # By default they are mixed in.

    familiar = make_simulator("fr3/place", "ObjectsConfig.evaluation_categories = 'seen'")
    assert not unseen & {own.nouns[0] for item in draw(familiar, 40, Split.EVALUATION) for own in item.objects}


def test_the_number_of_houses_limits_training_only(make_simulator, draw, both):
    few = make_simulator("fr3/place", "HouseConfig.houses = 3")
    drawn = draw(few, 24)
    assert len({item.notes["house"] for item in drawn}) == 3
    assert len({tuple(thing.asset.digest for thing in item.scene.fixtures) for item in drawn}) == 3
    assert [item.notes for item in draw(few, 24, Split.EVALUATION)] == [item.notes for item in both[1][:24]]


def test_the_number_of_categories_limits_training_only_and_smaller_sets_lie_within_larger(make_simulator, draw):
    def picked(count, split):
        simulator = make_simulator("fr3/pick", f"ObjectsConfig.category_count = {count}")
        return {own.nouns[0] for item in draw(simulator, 24, split) for own in item.objects[: len(item.scene.props)]}

    three, six = picked(3, Split.TRAIN), picked(6, Split.TRAIN)
    assert (len(three), len(six)) == (3, 6)
    assert three < six
    assert len(picked(3, Split.EVALUATION)) > 20


def test_named_categories_serve_both_splits(make_simulator, draw):
    names = ("ObjectsConfig.categories = ('apple', 'banana')", "ObjectsConfig.receptacles = ('plate',)")
    for split in Split:
        drawn = draw(make_simulator("fr3/place", *names), 12, split)
        assert {(item.objects[0].nouns[0], item.objects[1].nouns[0]) for item in drawn} == {
            ("apple", "plate"),
            ("banana", "plate"),
        }


def test_no_category_dominates_the_targets(both):
    counts = collections.Counter(item.objects[0].nouns[0] for item in both[Split.TRAIN])
    assert len(counts) > 50
    assert counts.most_common(1)[0][1] < SCENES / 15
