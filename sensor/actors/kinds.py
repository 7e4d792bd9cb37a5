"""The kinds of actor, and the detectors' words for each."""

from typing import Literal, get_args

Kind = Literal["person", "vehicle", "animal", "bag", "other"]
RIDDEN = "bicycle", "motorcycle", "motorbike"
LIVING = "person", "animal"
SCREENS = "tv", "tvmonitor", "television", "monitor", "laptop"  # the detector reports them, but they are no actors

# The classes of the shipped detectors, and the words that other common sets use.
COCO_WORDS: dict[Kind, str] = {
    "person": "person",
    "vehicle": "bicycle car motorcycle airplane bus train truck boat",
    "animal": "bird cat dog horse sheep cow elephant bear zebra giraffe",
    "bag": "backpack handbag suitcase",
}
OTHER_WORDS: dict[Kind, str] = {
    "person": "people pedestrian human man woman boy girl child rider",
    "vehicle": "vehicle motorbike aeroplane van forklift tractor",
    "animal": "animal deer fox pig goat rabbit squirrel",
    "bag": "bag luggage package parcel",
}
KINDS: dict[str, Kind] = {
    word: kind for kind in COCO_WORDS for word in f"{COCO_WORDS[kind]} {OTHER_WORDS[kind]}".split()
}


def words_of(detector: str) -> list[str]:
    """The kinds and classes that its actors can have."""
    is_own = detector.lower().endswith(".toml")
    classes = [] if detector == "none" else KINDS if is_own else " ".join(COCO_WORDS.values()).split()
    return list(dict.fromkeys([*get_args(Kind), *classes]))


def kind_of(word: str) -> Kind | None:
    """None for furniture, food and all else that does not act."""
    return KINDS.get(word.strip().lower())
