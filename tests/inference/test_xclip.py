"""X-CLIP's towers against `transformers` on the published weights, and the video tower's reduced forms."""

import numpy as np
import pytest
import torch
import transformers

from benchmarks.varied_inputs import batch_tensor, varied_inputs
from sensor.core.arrays import unit
from sensor.inference import text_tower
from sensor.inference.cards import load_card
from sensor.inference.runtime import Runtime
from sensor.inference.text_tower import TextTower
from sensor.inference.variants import derive
from sensor.inference.xclip import VideoTower
from tests.support.samples import sample_video
from tests.support.video import read_pictures

CARD = load_card("xclip")
SENTENCES = ["Riding a bicycle.", "doing pull-ups, in/out of the <gym>!", "  café   naïve 走路 ", "走路" * 100]
EXACT, FAST = Runtime("cpu", 2, "fp32"), Runtime("auto", 2)


@pytest.fixture(scope="module")
def xclip(store):
    folder = store.file(CARD, "model.safetensors").parent
    return transformers.XCLIPModel.from_pretrained(folder, config=transformers.XCLIPConfig()).eval()


@pytest.fixture(scope="module")
def clips(bikes):
    """They are a plain, a cropped, a dark and a grey one, of footage that the calibration did not see."""
    return [clip for _, clip in varied_inputs([bikes, sample_video("carphone_pristine.mp4")], 4, CARD.input)]


@pytest.fixture(scope="module")
def expected(xclip, clips):
    mean, std = transformers.image_utils.IMAGENET_DEFAULT_MEAN, transformers.image_utils.IMAGENET_DEFAULT_STD
    pixels = torch.from_numpy((np.stack(clips) / 255 - mean) / std).float().permute(0, 1, 4, 2, 3)
    with torch.no_grad():
        return unit(xclip.get_video_features(pixels).pooler_output.numpy())


@pytest.fixture(scope="module")
def tower(store):
    return VideoTower(store, FAST)


def test_text_tower(store, xclip):
    tokenizer = transformers.CLIPTokenizer.from_pretrained(CARD.repo, revision=CARD.revision)
    theirs = tokenizer(SENTENCES, padding="max_length", truncation=True, max_length=77, return_tensors="pt")
    with torch.no_grad():
        expected = unit(xclip.get_text_features(**theirs).pooler_output.numpy())
    exact = TextTower(store, EXACT, "xclip")
    assert exact.tokenize(SENTENCES).tolist() == theirs["input_ids"].tolist()
    assert np.abs(np.stack(list(exact.compute(SENTENCES))) - expected).max() < 1e-4
    assert (np.stack(list(TextTower(store, FAST, "xclip").compute(SENTENCES))) * expected).sum(axis=1).min() > 0.999


def test_a_phrase_that_spells_out_the_end_token_is_read_to_its_end(store):
    first, second = TextTower(store, FAST, "xclip").compute(["<|endoftext|> waving", "<|endoftext|> swimming"])
    assert first @ second < 0.99


def test_sentences_are_computed_when_none_is_shipped(store, tmp_path, monkeypatch):
    np.savez(empty := tmp_path / "none.npz", sentences=np.array([], str), vectors=np.zeros((0, 512), np.float16))
    monkeypatch.setattr(text_tower, "shipped_vectors_path", lambda _: empty)
    tower = TextTower(store, FAST, "xclip")
    assert tower.embed(SENTENCES[:1])[0] @ next(tower.compute(SENTENCES[:1])) > 0.999


def test_video_tower(store, clips, expected):
    session = EXACT.open(store.graph(CARD, "xclip-video"))
    (ours,) = session.run(["feature"], {"pixels": batch_tensor(clips[:2], CARD.input)})
    assert np.abs(unit(ours) - expected[:2]).max() < 1e-4


def test_the_default_form_stays_close(tower, clips, expected):
    assert (np.stack([tower.embed(list(clip)) for clip in clips]) * expected).sum(axis=1).mean() > 0.99


@pytest.mark.parametrize(("variant", "least"), [("int7", 0.985), ("fp16", 0.999)])
def test_the_forms_for_other_machines_stay_close(variant, least, store, clips, expected):
    session = EXACT.open(derive(store.graph(CARD, "xclip-video"), variant))
    (ours,) = session.run(["feature"], {"pixels": batch_tensor(clips[:2], CARD.input)})
    assert (unit(ours) * expected[:2]).sum(axis=1).mean() > least


def test_it_tells_what_a_clip_of_any_size_shows(store, tower, bikes):
    frames = [frame[: 200 + 9 * at] for at, frame in enumerate(read_pictures(bikes)[200:232:4])]
    vector = tower.embed(frames)
    assert vector.shape == (512,) and np.linalg.norm(vector) == pytest.approx(1)
    assert (TextTower(store, FAST, "xclip").embed(["swimming", "riding a bike", "cooking"]) @ vector).argmax() == 1
    with pytest.raises(ValueError, match="takes 8 frames, not 7"):
        tower.embed(frames[1:])
