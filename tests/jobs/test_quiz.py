"""The question store and the scoring, on a small set whose scores can be worked out by hand."""

import json
import pickle

import numpy as np
import pytest

import mbjax
from mbjax.core.embodiment import Camera, Embodiment
from mbjax.core.images import JpegConfig, encode_jpeg
from mbjax.data.question_writer import Asked, Pair, QuestionWriter, Still
from mbjax.data.questions import is_questions
from mbjax.jobs.quiz import BATCH

CAMERAS = tuple(Camera(name=name, width=16, height=8) for name in ("front", "wrist_left", "wrist_right"))
ROBOT = Embodiment(robot="fake", period_s=0.05, cameras=CAMERAS, state=(), action=())
WHOLE, HALF = "<loc0000><loc0000><loc1000><loc1000>", "<loc0000><loc0000><loc0500><loc1000>"
HOUSES, HELD_OUT = 20, range(1, 20, 2)


def pairs_of(house):
    """In training, the gripper is always open. Two of the ten held-out ones are closed."""
    return [
        Pair("planning", "What now?", "Go to the <b>mug</b>."),
        Pair("detection", "Mug?", f"yes. bbox: {WHOLE}" if house % 4 < 2 or house in HELD_OUT else "no"),
        Pair("position", "Where?", f"dx {house / 10:.2f} dy 0.00 dz 1.00"),
        Pair("cross_view", f"Find {house} {HALF}", f"left {WHOLE} right none"),
        Pair("reachability", "Base?", "no. move base dx 0.30 dy 0.40 dyaw 3.10"),
        Pair("graspability", "Hand?", "no. move gripper dx 0.00 dy 0.00 dz 0.10 dquat 0.00 1.00 0.00 0.00"),
        Pair("gripper", "Closed?", "yes" if house in (1, 3) else "no"),
    ]


def write(folder, shards):
    """Each house's pictures have a gray of their own."""
    folder.mkdir(exist_ok=True)
    for houses in shards:
        jpegs = {house: encode_jpeg(np.full((8, 16, 3), 10 * house, np.uint8), JpegConfig()) for house in houses}
        stills = {
            house: [Still(7, dict.fromkeys(ROBOT.camera_names, jpegs[house]), pairs_of(house))] for house in houses
        }
        (writer := QuestionWriter(folder)).write_shard(Asked(i, str(i), i in HELD_OUT, stills[i]) for i in houses)
    writer.finish(ROBOT, {})
    return mbjax.Questions(folder)


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return write(tmp_path_factory.mktemp("questions"), [range(1), range(1, 9), range(9, HOUSES)])


class Pupil(mbjax.BasePolicy):
    """Reads the house from the picture, and gives the true answer unless it has another for that family."""

    def __init__(self, **instead):
        super().__init__(ROBOT)
        self.instead = instead

    def sample(self, observation, seed):
        raise AssertionError

    def answer(self, images, questions):
        assert [frames.shape for frames in images.values()] == [(BATCH, 8, 16, 3)] * 3
        houses = np.round(images["front"][:, 0, 0, 0] / 10).astype(int)
        pairs = [
            pair for i, text in zip(houses, questions, strict=True) for pair in pairs_of(i) if pair.question == text
        ]
        return [self.instead.get(pair.family, pair.answer) for pair in pairs]


def scores(result, side="policy"):
    families = result.families.items()
    return {(family, name): getattr(item, side).value for family, own in families for name, item in own.items()}


def test_each_pair_has_its_own_frames_and_its_houses_split(store):
    store = pickle.loads(pickle.dumps(store))
    assert len({pair.id for pair in store}) == len(store) == 7 * HOUSES
    assert {store[i].episode for i in store.held_out} == set(HELD_OUT)
    assert {store[i].episode for i in store.training} == set(range(0, HOUSES, 2))
    for i, pair in enumerate(store):
        assert pair[1:4] in pairs_of(pair.episode)
        np.testing.assert_allclose(store.frames(i)["wrist_left"], 10 * pair.episode, atol=1)
    assert sum(store.manifest.shard_records["frames"]) == HOUSES
    assert {"now?", "bbox:", "none", "dquat"} < set(store.manifest.words)
    assert not [word for word in store.manifest.words if "<loc" in word or word[-1].isdigit()]


def test_the_digest_is_of_the_content_and_not_of_the_sharding(store, tmp_path):
    assert write(tmp_path / "one", [range(HOUSES)]).manifest.digest == store.manifest.digest
    assert write(tmp_path / "fewer", [range(HOUSES - 1)]).manifest.digest != store.manifest.digest


def test_what_is_no_finished_set_is_named(store, tmp_path):
    assert is_questions(store.folder)
    assert not is_questions(tmp_path)
    with pytest.raises(mbjax.InputError, match="not a question set"):
        mbjax.Questions(tmp_path)
    (tmp_path / "settings.json").write_text('{"job": "vqa"}')
    with pytest.raises(mbjax.InputError, match="unfinished"):
        mbjax.Questions(tmp_path)
    with pytest.raises(mbjax.InputError, match="no held-out pairs"):
        mbjax.quiz(Pupil(), write(tmp_path, [range(1)]).folder)


def test_true_answers_score_best_and_beat_the_baseline_where_the_picture_matters(store):
    result = mbjax.quiz(Pupil(), store.folder)
    assert (result.pairs, result.houses, result.unparsable) == (70, 10, 0)
    best = {key: float(not key[1].startswith(("error", "unparsable"))) for key in scores(result)}
    assert scores(result) == pytest.approx(best)
    # It says dx 0.90 where the truth runs from 0.10 to 1.90, and never that a gripper is closed.
    blind = {("position", "error_m"): 0.5, ("gripper", "balanced_accuracy"): 0.5}
    assert scores(result, "blind") == pytest.approx(best | blind)
    assert result.families["position"]["error_m"].beats_blind
    assert not result.families["planning"]["exact_match"].beats_blind
    low, high = result.families["position"]["error_m"].blind.interval
    assert 0 < low < 0.5 < high <= 1


def test_wrong_answers_have_the_scores_of_their_definitions(store):
    pupil = Pupil(
        planning="go to the sink",
        detection=f"yes bbox {HALF}",
        position="dx 0 dy 0 dz 1",
        cross_view=f"left {HALF} right {WHOLE}",
        reachability="no move base dx 0 dy 0 dyaw -3.1",
        graspability="yes",
        gripper="no",
    )
    marks = {key: value for key, value in scores(mbjax.quiz(pupil, store.folder)).items() if key[1] != "unparsable"}
    assert list(marks.values()) == pytest.approx([0, 1, 0.5, 1, 0.25, 1, 0.5, 2 * np.pi - 6.2, 0, 0.1, np.pi, 0.5])


@pytest.mark.parametrize("text", ["", None])
def test_a_missing_answer_has_the_worst_score(store, text):
    result = mbjax.quiz(Pupil(**{pair.family: text for pair in pairs_of(0)}), store.folder)
    assert result.unparsable == 1
    assert scores(result) == {key: None if "error" in key[1] else key[1] == "unparsable" for key in scores(result)}


def test_few_pairs_are_shared_among_the_families_and_shown_as_text(store, tmp_path):
    result = mbjax.quiz(
        Pupil(detection="yes bbox " + "".join(reversed(WHOLE.replace("><", "> <").split()))),
        store.folder,
        14,
        out=tmp_path,
    )
    assert [own["unparsable"].pairs for own in result.families.values()] == [2] * 7
    assert result.families["detection"]["iou"].policy.value == 0
    assert len([json.loads(line)["given"] for line in (tmp_path / "answers.jsonl").read_text().splitlines()]) == 14
    assert "&lt;b&gt;mug" in (tmp_path / "report.html").read_text()
    assert len(list(tmp_path.glob("*.jpg"))) == 14


def test_a_policy_that_cannot_answer_is_refused(store):
    mute = Pupil()
    mute.answer = None
    with pytest.raises(mbjax.InputError, match="cannot answer"):
        mbjax.quiz(mute, store.folder)
    mute.answer = lambda images, questions: ["yes"]
    with pytest.raises(mbjax.InputError, match="gave 1 answers"):
        mbjax.quiz(mute, store.folder)
