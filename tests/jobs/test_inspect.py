"""The page that describes a data set."""

import dataclasses
import json
import re
import shutil

import av
import numpy as np
import pytest
from PIL import Image

import mbjax


@pytest.fixture(scope="module")
def page(house_dataset, tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    assert mbjax.inspect(house_dataset.folder, folder).digest == house_dataset.manifest.digest
    return folder


def test_the_page_counts_what_the_episodes_hold(page, house_dataset):
    text, episodes = (page / "report.html").read_text(), list(house_dataset)
    assert f"<th>Houses<td>{len({episode.notes['house'] for episode in episodes})}<" in text
    assert f"<th>Target categories<td>{len({episode.notes['categories'][0] for episode in episodes})}<" in text
    assert house_dataset.manifest.tally.redrawn
    for cause, count in house_dataset.manifest.tally.redrawn.items():
        assert f"Redrawn before an attempt: {cause.replace('_', ' ')}<td>{count}\n" in text


def test_the_page_shows_a_sheet_plots_and_whole_episodes(page, house_dataset):
    shown = set(re.findall(r'src="media/([^"]+)"', (page / "report.html").read_text()))
    assert shown == {path.name for path in (page / "media").iterdir()} >= {"frames.jpg", "actions.svg"}
    with av.open(str(page / "media/episodes_1.mp4")) as video:
        assert len(list(video.decode(video=0))) == len(house_dataset[1])
    tiles = np.array(Image.open(page / "media/frames.jpg").resize((8, 8), Image.Resampling.BOX))
    assert len(np.unique(tiles.reshape(64, 3) // 8, axis=0)) > len(house_dataset)


def test_users_text_stays_text_and_dropped_attempts_are_explained(dataset, tmp_path, monkeypatch):
    markup, read = '<script>alert("x")</script>', mbjax.Dataset.__getitem__

    def with_markup(self, number):
        episode = read(self, number)
        return dataclasses.replace(episode, instruction=markup, notes=episode.notes | {"categories": [markup]})

    folder = tmp_path / "<script>"
    shutil.copytree(dataset.folder, folder)
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest["tally"]["dropped"] = {"no_plan": 7}
    (folder / "manifest.json").write_text(json.dumps(manifest))
    monkeypatch.setattr(mbjax.Dataset, "__getitem__", with_markup)
    mbjax.inspect(folder, tmp_path / "page")
    text = (tmp_path / "page/report.html").read_text()
    assert "<script" not in text
    assert text.count("&lt;script&gt;alert") >= 7  # Four captions, and three rows of counts.
    assert "Dropped: no plan<td>7" in text
