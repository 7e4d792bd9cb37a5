"""Settings of the backbone's features."""

from sensor.validation import Section


class FeatureSettings(Section):
    publish: bool = False  # on the topic features/CAMERA/
