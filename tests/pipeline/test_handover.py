import threading
from functools import partial

from sensor.pipeline.handover import WAITING_STEPS, Handover


def test_the_newest_win_but_never_across_what_was_insisted_on():
    handover, done, began, go = Handover(), [], threading.Event(), threading.Event()
    handover.offer(lambda: (began.set(), go.wait()))
    began.wait()
    for number in range(20):
        handover.offer(partial(done.append, number))
        if number == 9:
            handover.insist(partial(done.append, "end"))
    go.set()
    handover.close()
    assert done == [*range(10)[-WAITING_STEPS:], "end", *range(20)[-WAITING_STEPS:]]
    assert handover.skipped == 20 - 2 * WAITING_STEPS
