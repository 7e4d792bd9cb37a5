"""What a detector's score is worth. DETR's run high: it takes cones and rubbish bags for people at over 0.7."""

FAIRLY_SURE = 0.7  # begins a track; a less sure detection only keeps one going
LIKELY = 0.8  # more than most of its mistakes get
SURE = 0.88  # makes an actor of what has moved or arrived
VERY_SURE = 0.9  # worth acting on after a single look
CERTAIN = 0.98  # of a person, who then counts without having moved
BEYOND_DOUBT = 0.99  # of a person who was never seen upright, as a dog from above is not
