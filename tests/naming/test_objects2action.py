import gzip
import sys

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from sensor.config.labeling import Objects2actionSettings
from sensor.config.phrases import Phrase
from sensor.core.errors import InputError
from sensor.inference.store import ModelStore
from sensor.inference.word_vectors import WordVectors
from sensor.naming.scorers.objects import ObjectScorer
from sensor.naming.scorers.word_embedding import FisherEncoder, split_words

CLASSES = ["canoe, paddle", "hair dryer", "guitar", "horse", "oven", "xylograph"]
TOPICS = ["canoe paddle rowing", "hair dryer blow dry", "guitar strumming", "horse riding", "oven baking cooking"]
RANDOM = np.random.default_rng(0)
WORDS = {
    word: (np.eye(12)[topic] + RANDOM.normal(0, 0.05, 12)).astype(np.float32)
    for topic, words in enumerate(TOPICS)
    for word in words.split()
}
PHRASES = tuple(Phrase(name=name) for name in ("rowing", "BlowDryHair", "strumming"))
VIDEO = np.float32([0.1, 0.5, 0.25, 0.05, 0.06, 0.04])


def space(**settings):
    return ObjectScorer(CLASSES, lambda ws: {w: WORDS[w] for w in ws if w in WORDS}, Objects2actionSettings(**settings))


def observed(scorer):
    row = np.zeros(1, scorer.dtype)
    row["kinds"] = 255
    scorer.fill(row, VIDEO)
    return row


@pytest.mark.parametrize("text", ["BlowDryHair", "blow_dry_hair", "Blow-dry the hair", "BLOW DRY HAIR"])
def test_three_words(text):
    assert split_words(text) == ["blow", "dry", "hair"]


@pytest.mark.parametrize("settings", [{}, {"embedding": "average"}, {"variance": True}])
def test_the_objects_name_the_action(settings):
    objects = space(power=1, **settings)
    assert objects.score(observed(objects), PHRASES).argmax() == 1
    assert objects.objects(observed(objects), PHRASES, 1)[0] == "hair dryer"


def test_each_sparsity_keeps_only_the_top_objects():
    objects = space(embedding="average", action_sparsity=1, video_sparsity=2, power=1)
    row = observed(objects)
    assert {
        int(each): float(share) for each, share in zip(row["classes"][0], row["probabilities"][0], strict=True) if share
    } == {1: 0.5, 2: 0.25}
    cosine = WORDS["guitar"] @ WORDS["strumming"] / np.linalg.norm([WORDS["guitar"], WORDS["strumming"]], axis=1).prod()
    assert [objects._parts(row, PHRASES, index).sum() for index in (0, 2)] == pytest.approx([0, 0.25 * cosine])


def test_a_phrase_with_no_known_word_is_named():
    with pytest.raises(InputError, match="'zorbing'"):
        space().prepare((Phrase(name="rowing fast"), Phrase(name="zorbing")))


def test_fisher_vectors_are_the_scaled_gradients_of_the_log_likelihood():
    words = RANDOM.normal(size=(60, 4)).astype(np.float32)
    encoder = FisherEncoder.fit(words)
    point = (words[0] - encoder.centre) @ encoder.axes.T
    assert point.shape == (2,)

    def log_likelihood(parameters):
        parts = zip(encoder.weights, *parameters, strict=True)
        return np.log(sum(weight * multivariate_normal(mean, sigma**2).pdf(point) for weight, mean, sigma in parts))

    parameters = np.float64([encoder.means, encoder.deviations])
    nudges = 1e-6 * np.eye(8).reshape(8, 2, 2, 2)
    slopes = np.reshape([log_likelihood(parameters + d) - log_likelihood(parameters - d) for d in nudges], (2, 2, 2))
    expected = slopes / 2e-6 * encoder.deviations / np.sqrt(np.outer([1, 2], encoder.weights))[..., None]
    assert encoder.gradients(words[:1], variance=True)[0] == pytest.approx(expected.ravel(), abs=1e-4)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("glove.txt", b"canoe 1 2\nParis 3 4\n"),
        ("fasttext.vec", b"2 2\ncanoe 1 2\nParis 3 4\n"),
        ("glove.gz", gzip.compress(b"2 2\ncanoe 1 2\nParis 3 4\n")),
        ("word2vec.bin", b"2 2\ncanoe " + np.float32([1, 2]).tobytes() + b"Paris " + np.float32([3, 4]).tobytes()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_files_of_word_vectors(tmp_path, name, content):
    pytest.importorskip("gensim")
    (tmp_path / name).write_bytes(content)
    for _ in ("from the file", "from the cache"):
        found = WordVectors(ModelStore(tmp_path), 1, tmp_path / name).look_up(["canoe", "paris", "zorbing"])
        assert {word: vector.tolist() for word, vector in found.items()} == {"canoe": [1, 2], "paris": [3, 4]}


def test_another_kind_of_file_is_refused(tmp_path):
    pytest.importorskip("gensim")
    (tmp_path / "notes.txt").write_text("not word vectors\nat all")
    with pytest.raises(InputError, match="as word vectors"):
        WordVectors(ModelStore(tmp_path), 1, tmp_path / "notes.txt").look_up(["canoe"])


def test_without_gensim_a_table_is_refused_with_the_remedy(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "gensim", None)
    (tmp_path / "glove.txt").write_text("canoe 1 2")
    for table in ({"file": tmp_path / "glove.txt"}, {"name": "glove-twitter-25"}):
        with pytest.raises(InputError, match=r"gensim.*use Python 3\.13, or leave out"):
            WordVectors(ModelStore(tmp_path), 1, **table).look_up(["canoe"])


def test_the_default_vectors_know_words_and_not_gibberish(store):
    found = WordVectors(store, 1).look_up(["kayak", "canoe", "jog", "xqzvkw"])
    assert found.keys() == {"kayak", "canoe", "jog"}
    assert np.corrcoef(found["kayak"], found["canoe"])[0, 1] > np.corrcoef(found["kayak"], found["jog"])[0, 1]
