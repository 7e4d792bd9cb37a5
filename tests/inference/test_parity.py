"""Our graphs and tokenizer against `transformers`, and their reduced forms against them, on the published weights."""

import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file

from benchmarks.frames import varied_pictures
from sensor.inference.cards import load_card
from sensor.inference.pixels import to_tensor
from sensor.inference.runtime import Runtime
from sensor.inference.siglip import ImageTower
from sensor.inference.text_tower import TextTower
from sensor.inference.variants import derive
from tests.support.backbones import transformers_name
from tests.support.samples import sample_video
from tests.support.video import read_pictures

SENTENCES = ["Riding a bicycle.", "doing pull-ups, in/out of the <gym>!", "  café   naïve 走路 ", "word " * 90]
EXACT, FAST = Runtime("cpu", 2, "fp32"), Runtime("auto", 2)


@pytest.fixture(scope="module")
def pictures(bikes):
    return read_pictures(bikes)[120::100]


@pytest.fixture(scope="module")
def siglip(store):
    config = transformers.SiglipConfig(text_config={"vocab_size": 32000})
    folder = store.file(load_card("siglip"), "model.safetensors").parent
    return transformers.SiglipModel.from_pretrained(folder, config=config).eval()


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def test_tokenizer(store):
    card = load_card("siglip")
    theirs = transformers.SiglipTokenizer.from_pretrained(card.repo, revision=card.revision)
    expected = theirs(SENTENCES, padding="max_length", truncation=True, max_length=64)["input_ids"]
    assert TextTower(store, EXACT).tokenize(SENTENCES).tolist() == expected


def test_text_tower(store, siglip):
    tokens = TextTower(store, EXACT).tokenize(SENTENCES)
    with torch.no_grad():
        expected = siglip.text_model(torch.from_numpy(tokens)).pooler_output.numpy()
    session = EXACT.open(store.graph(load_card("siglip"), "siglip-text"))
    assert np.abs(session.run(["feature"], {"tokens": tokens})[0] - expected).max() < 1e-3
    assert (TextTower(store, FAST).embed(SENTENCES) * unit(expected)).sum(axis=1).min() > 0.999


def test_image_tower(store, siglip, pictures):
    ours = to_tensor(pictures, load_card("siglip").input)
    theirs = transformers.SiglipImageProcessorPil()(pictures, return_tensors="pt")["pixel_values"]
    with torch.no_grad():
        expected, end_to_end = (siglip.vision_model(x).pooler_output.numpy() for x in (torch.from_numpy(ours), theirs))
    assert np.abs(ImageTower(store, EXACT).embed(pictures) - unit(expected)).max() < 1e-4
    assert (ImageTower(store, FAST).embed(pictures) * unit(end_to_end)).sum(axis=1).min() > 0.97


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("resnet50", {}),
        ("resnet18", {"layer_type": "basic", "depths": [2] * 4, "hidden_sizes": [64, 128, 256, 512]}),
    ],
)
def test_resnet(name, shape, store, pictures):
    card = load_card(name)
    model = transformers.ResNetForImageClassification(transformers.ResNetConfig(num_labels=1000, **shape)).eval()
    weights = load_file(store.file(card, "model.safetensors"))
    model.load_state_dict({transformers_name(key): value for key, value in weights.items()})
    pixels = to_tensor(pictures, card.input)
    with torch.no_grad():
        feature = model.resnet(torch.from_numpy(pixels)).pooler_output
        objects = model.classifier(feature).softmax(1)
    ours = EXACT.open(store.graph(card, "resnet")).run(["feature", "objects"], {"pixels": pixels})
    assert np.abs(ours[0] - feature.flatten(1).numpy()).max() < 1e-3
    assert np.abs(ours[1] - objects.numpy()).max() < 1e-4


@pytest.mark.parametrize(("name", "int8_cosine"), [("resnet18", 0.995), ("resnet50", 0.99), ("siglip", 0.99)])
def test_reduced_forms_stay_close_on_footage_that_calibration_did_not_see(name, int8_cosine, store):
    card = load_card(name)
    graph = store.graph(card, card.graphs[0])
    views = [picture for _, picture in varied_pictures([sample_video("bigbuckbunny.mp4")], 4)]
    names = [output for output in (card.outputs.feature, card.outputs.objects) if output]
    inputs = {"pixels": to_tensor(views, card.input)}
    feature, *objects = EXACT.open(graph).run(names, inputs)
    for session, least in [
        (Runtime("cpu", 2, "int8").open(graph), int8_cosine),
        (Runtime("auto", 2, "int8").open(graph), int8_cosine),
        (EXACT.open(derive(graph, "fp16")), 0.999),
    ]:
        ours, *our_objects = session.run(names, inputs)
        assert ours.dtype == np.float32 and not np.array_equal(ours, feature)
        assert (unit(ours) * unit(feature)).sum(axis=1).mean() > least
        for found, expected in zip(our_objects, objects, strict=True):
            assert np.minimum(found, expected).sum(axis=1).mean() > 0.85  # the probability that they share
