import re

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.frames import VIEWS
from sensor.actors import boxes, forms
from sensor.actors.detector import Look, OnnxDetector, open_detector
from sensor.actors.sureness import CERTAIN
from sensor.actors.windows import WHOLE, windows
from sensor.config.settings import Settings
from sensor.core.errors import InputError
from sensor.inference.cards import load_card
from sensor.inference.pixels import to_tensor
from sensor.inference.runtime import Runtime
from sensor.inference.variants import derive
from tests.support.backbones import transformers_name
from tests.support.command import error_line, json_output, of_type
from tests.support.detectors import FORMS, HEIGHT, WIDTH, write_detector
from tests.support.figures import texture
from tests.support.models import own_models
from tests.support.video import read_pictures, write_video

EXACT = Runtime("cpu", 2, "fp32")
DETR = load_card("detr")
BOX = 0.55, 0.2, 0.7, 0.8


@pytest.fixture(scope="module")
def pictures(bikes, carphone):
    """A cyclist behind a van, a parked bicycle, and a man close by."""
    return [*read_pictures(bikes)[120::100], read_pictures(carphone)[0]]


@pytest.fixture(scope="module")
def detr(store):
    return OnnxDetector(DETR, store, EXACT)


def test_the_graph_gives_what_transformers_does(store, pictures):
    """All of the model, on the published weights. Its ResNet is transformers' own in place of timm's."""
    import torch
    import transformers
    from safetensors.torch import load_file

    def renamed(name):
        if (inner := name.removeprefix("model.backbone.conv_encoder.model.")) != name:
            return transformers_name(inner).replace("resnet.", "model.backbone.model.")
        return re.sub(r"\.(fc\d)", r".mlp.\1", name).replace("out_proj", "o_proj")

    backbone = transformers.ResNetConfig(out_features=["stage4"])
    model = transformers.DetrForObjectDetection(transformers.DetrConfig(backbone_config=backbone, num_labels=91)).eval()
    weights = load_file(store.file(DETR, "model.safetensors"))
    model.load_state_dict({renamed(name): value for name, value in weights.items() if "num_batches" not in name})
    pixels = to_tensor(pictures[:1], DETR.input)
    with torch.no_grad():
        expected = model(torch.from_numpy(pixels))
    logits, places = EXACT.open(store.graph(DETR, "detr")).run(DETR.outputs.tensors, {"pixels": pixels})
    assert np.abs(logits - expected.logits.numpy()).max() < 5e-3
    assert np.abs(places - expected.pred_boxes.numpy()).max() < 1e-3
    theirs = transformers.DetrImageProcessorPil(do_resize=False)(np.full((8, 8, 3), (9, 99, 199), np.uint8))
    ours = to_tensor([np.full((8, 8, 3), (9, 99, 199), np.uint8)], DETR.input)
    assert ours[0, :, 0, 0] == pytest.approx(np.asarray(theirs["pixel_values"][0])[:, 0, 0], abs=1e-5)


def test_it_finds_what_is_in_real_pictures(detr, pictures):
    cyclist, van, bicycle = (0.54, 0.03, 0.76, 1), (0, 0.05, 0.47, 1), (0.42, 0, 0.84, 0.72)
    street, yard = detr.detect([*map(Look, pictures[:2])])
    for found, kind, box in ((street, "person", cyclist), (street, "vehicle", van), (yard, "vehicle", bicycle)):
        assert any(d.kind == kind and d.score > 0.5 and boxes.overlap(*np.array([d.box, box])) > 0.7 for d in found)
    assert "person" not in {each.kind for each in yard if each.score > 0.5}


def test_a_batch_gives_what_single_looks_do(detr, pictures):
    looks = [Look(pictures[0]), Look(pictures[2], (0.1, 0, 0.8, 0.7))]
    for batched, look in zip(detr.detect(looks), looks, strict=True):
        (alone,) = detr.detect([look])
        assert [each.word for each in batched] == [each.word for each in alone] != []
        assert np.allclose([(*d.box, d.score) for d in batched], [(*d.box, d.score) for d in alone], atol=1e-3)


@pytest.fixture(scope="module")
def reference(detr, pictures):
    looks = [Look(picture) for picture in (*pictures, VIEWS["dark"](pictures[0], np.random.default_rng(0)))]
    return looks, detr.detect(looks)


@pytest.mark.parametrize(("variant", "least_overlap"), [("int8", 0.8), ("int7", 0.8), ("fp16", 0.98)])
def test_reduced_forms_find_the_same(store, reference, monkeypatch, variant, least_overlap):
    from sensor.inference import processor, runtime

    if variant == "int8" and processor.saturates():
        pytest.skip("this processor runs int7 in place of int8")
    assert derive(store.graph(DETR, "detr"), variant)
    monkeypatch.setattr(runtime, "variant_for", lambda *_: variant)
    reduced = OnnxDetector(DETR, store, EXACT if variant == "fp16" else Runtime("auto", 2, "int8"))
    looks, expected = reference
    found = reduced.detect(looks)
    assert variant in reduced.provider and found != expected
    overlaps = [
        max((boxes.overlap(*np.array([one.box, each.box])) for each in others if each.kind == one.kind), default=0)
        for side, others in (*zip(found, expected, strict=True), *zip(expected, found, strict=True))
        for one in side
        if one.score > 0.9
    ]
    assert len(overlaps) >= 12 and min(overlaps) > 0.5 and np.mean(overlaps) > least_overlap


def scene(box=BOX, height=360, width=640):
    picture = np.repeat(texture(height, width, 0)[..., :1], 3, axis=2)
    left, top, right, bottom = np.round(np.multiply(box, [width, height] * 2)).astype(int)
    picture[top:bottom, left:right] = 255, 0, 0
    return picture


def opened(card, device="cpu"):
    return open_detector(Settings(detector=str(card), models_dir=card.parent / "models", device=device))


@pytest.fixture(scope="module")
def red(tmp_path_factory):
    return opened(write_detector(tmp_path_factory.mktemp("red"), "detr softmax"))


@given(st.integers(100, 700), st.integers(100, 700), st.integers(0, 18), st.booleans(), st.integers(-1, 2))
def test_boxes_come_back_as_fractions_of_the_whole_picture(red, height, width, index, squeezed, turns):
    choices = windows(width / height)
    window = choices[index % len(choices)]
    corner, sides = np.array(window[:2]), boxes.size(np.array(window))
    box = np.concatenate([corner + sides * BOX[:2], corner + sides * BOX[2:]])
    ((found,),) = red.detect([Look(scene(box, height, width), window, squeezed, turns)])
    error = np.abs(found.box - box).reshape(2, 2) * (width, height)
    shown = (sides * (width, height))[:: -1 if turns % 2 else 1]
    assert error.max() < 1 + 1.3 * max(shown / (WIDTH, HEIGHT))  # about a pixel of the input


def test_a_window_hides_what_is_outside_it(red):
    outside, (cut,) = red.detect([Look(scene(), (0, 0, 0.5, 0.5)), Look(scene(), (0.6, 0.5, 1, 1))])
    assert outside == [] and cut.box == pytest.approx((0.6, 0.5, 0.7, 0.8), abs=0.01)


@pytest.mark.parametrize(
    ("shape", "squeezed", "filled"),
    [
        ((400, 200), False, (128, 64)),
        ((400, 200), True, (128, 192)),
        ((100, 300), False, (64, 192)),
        ((90, 160), False, (128, 192)),
    ],
)
def test_a_picture_keeps_its_shape_unless_it_nearly_fits_or_was_squeezed(red, monkeypatch, shape, squeezed, filled):
    run, inputs = red._session.run, []
    monkeypatch.setattr(red._session, "run", lambda names, given: inputs.append(given) or run(names, given))
    red.detect([Look(scene(WHOLE, *shape), squeezed=squeezed)])
    shown = inputs[0]["images"][0, 0] > 0.9
    assert (shown.any(axis=1).sum(), shown.any(axis=0).sum()) == filled


@pytest.mark.parametrize("device", ["cpu", "auto"])
@pytest.mark.parametrize("scores", [None, {"Fox": 0.95}, {"chair": 0.01, "vixen, Fox": 0.95}])
@pytest.mark.parametrize("form", FORMS)
def test_each_form_is_read_whatever_the_number_of_classes(tmp_path, form, scores, device):
    (found,), nothing = opened(write_detector(tmp_path, form, scores), device).detect(
        [Look(scene()), Look(scene((0,) * 4))]
    )
    assert (found.kind, found.word, nothing) == ("animal", "Fox", [])
    assert found.box == pytest.approx(BOX, abs=0.01) and found.score > 0.9


@pytest.mark.parametrize("form", FORMS)
def test_what_does_not_act_is_left_out(tmp_path, form):
    assert opened(write_detector(tmp_path, form, {"chair": 0.95, "fox": 0.01})).detect([Look(scene())]) == [[]]


def test_doubt_between_two_animals_is_no_doubt_of_the_kind(tmp_path):
    card = write_detector(tmp_path, "detr softmax", {"chair": 0.35, "cat": 0.28, "dog": 0.32})
    ((found,),) = opened(card).detect([Look(scene())])
    assert (found.kind, found.word, found.score) == ("animal", "dog", pytest.approx(0.6, abs=0.01))


def test_end_to_end_rows_may_be_padded_with_any_class(tmp_path):
    card = load_card(str(write_detector(tmp_path, "yolo end to end")))
    found = forms.read(card, 3, [np.float32([[48, 32, 96, 128, 0.46, 2], [0, 0, 0, 0, 0, -1]])])
    assert np.allclose(np.hstack([found.boxes, found.scores]), [[0.25, 0.25, 0.5, 1, 0, 0, 0.88]])


@pytest.mark.parametrize("form", ["detr softmax", "detr sigmoid"])
def test_cocos_80_names_do_for_a_model_with_a_column_for_each_of_its_ids(tmp_path, form):
    card = write_detector(tmp_path, form, {f"id {number}": 0.95 if number == 18 else 1e-4 for number in range(91)})
    (tmp_path / "names.txt").write_text("\n".join(["chair"] * 15 + ["cat", "dog", "horse"] + ["chair"] * 62))
    ((found,),) = opened(card).detect([Look(scene())])
    assert (found.word, found.box) == ("dog", pytest.approx(BOX, abs=0.01))


def test_rows_that_look_like_another_form_are_read_as_what_they_are(tmp_path):
    card = load_card(str(write_detector(tmp_path, "yolo rows")))
    corners = np.tile(np.float32([0.25, 0.25, 0.5, 1, 0.5, 2]), (300, 1))  # end to end, in fractions
    decoded = np.tile(np.float32([72, 80, 48, 96, 1, 0, 0, 0.5]), (504, 1))  # as many rows as YOLOX's grid has cells
    for table in (corners, decoded):
        assert np.allclose(forms.read(card, 3, [table]).boxes, [0.25, 0.25, 0.5, 1])


@pytest.mark.parametrize("export", ["yolox_nano.onnx", "yolox_nano.other-export.onnx"])
def test_a_real_yolox_finds_whom_detr_does(data, detr, tmp_path, export):
    (card := tmp_path / "yolox.toml").write_text(
        f'file = "{data}/detectors/{export}"\nclasses_file = "{data}/detectors/coco-classes.txt"\n'
        'input = { name = "images", size = 416, channels = "bgr" }\noutputs = { form = "yolo", scores = "output" }'
    )
    with av.open(str(data / "cameras" / "crossing.mp4")) as video:
        look = Look(next(video.decode(video=0)).to_ndarray(format="rgb24"))
    found, empty = opened(card).detect([look, Look(scene((0,) * 4))])
    ours, theirs = (
        [d.box for d in each if d.kind == "person" and d.score > CERTAIN] for each in (found, *detr.detect([look]))
    )
    assert len(ours) >= 3 and empty == []
    assert all(max(boxes.overlap(*np.array([box, other])) for other in theirs) > 0.65 for box in ours)


@pytest.fixture(scope="module")
def models(store, tmp_path_factory):
    return own_models(store, tmp_path_factory.mktemp("own") / "models", "detr")


@pytest.fixture(scope="module")
def crossing(tmp_path_factory):
    empty = [scene((0,) * 4)] * 10
    visit = [scene((x, 0.4, x + 0.15, 0.8)) for x in np.linspace(0.1, 0.6, 20)]
    return write_video(tmp_path_factory.mktemp("video") / "crossing.mp4", empty + visit, fps=10)


@pytest.mark.parametrize("form", ["detr softmax", "yolo columns", "yolo grid"])
def test_analyze_follows_what_a_users_detector_finds(models, crossing, tmp_path, form):
    card = write_detector(tmp_path, form)
    events = json_output("analyze", crossing, "--detector", card, "--actions", "skiing", env=models)
    (gone,) = of_type(events, "gone")
    assert (gone["kind"], gone["class"]) == ("animal", "Fox")
    assert gone["box"] == pytest.approx([0.6, 0.4, 0.75, 0.8], abs=0.05)


@pytest.mark.parametrize(
    ("form", "file", "right", "wrong", "message"),
    [
        ("yolo columns", "red.toml", 'form = "yolo"', "", "is no detector's card"),
        ("yolo columns", "red.toml", 'classes_file = "names.txt"', "", "it needs classes_file"),
        ("yolo columns", "red.toml", '"yolo"', '"ssd"', "'detr' or 'yolo'"),
        ("yolo columns", "red.toml", '"yolo"', '"detr"', "names its scores and its boxes"),
        ("yolo columns", "red.toml", "output0", "output", "has no tensor 'output'"),
        ("yolo columns", "red.toml", '"images"', '"pixels"', r"has the inputs \['images'\]"),
        ("yolo columns", "names.txt", "car", "", "gives 7 × 12, which is not the yolo form for 2 classes"),
        ("yolo rows", "names.txt", "car", "car\nbus", "gives 12 × 8, which is not the yolo form for 4 classes"),
        ("detr sigmoid", "names.txt", "car", "car\nbus", "gives 12 × 3 and 12 × 4, which is not the detr form"),
        ("detr sigmoid", "names.txt", "chair", "", "gives 3 sigmoid scores, as RF-DETR does.*add a line 'unused'"),
        ("yolo grid", "red.toml", "width = 192", "width = 192\nstd = [255, 255, 255]", "is a YOLOX.*take std out"),
    ],
)
def test_a_wrong_card_is_named_before_any_picture(tmp_path, form, file, right, wrong, message):
    card = write_detector(tmp_path, form)
    (tmp_path / file).write_text((tmp_path / file).read_text().replace(right, wrong))
    with pytest.raises(InputError, match=message):
        opened(card)


def test_commands_refuse_a_card_of_no_known_kind_or_in_the_wrong_role(crossing, tmp_path):
    card = write_detector(tmp_path, "yolo rows", {"helmet": 0.5, "0: person": 0.4})
    env = {"ACTION_SENSOR_MODELS_DIR": str(tmp_path / "models")}
    assert "names.txt names no person, vehicle, animal or bag" in error_line(
        "analyze", crossing, "--detector", card, env=env
    )
    assert "give it as --detector" in error_line("analyze", crossing, "--backbone", card, env=env)
