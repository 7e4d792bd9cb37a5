"""The process that names proposals, one at a time."""

import os

from sensor.daemon.child import Parent, run_child
from sensor.daemon.messages import Configure, Configured, Label, Labeled, Ready, Stop
from sensor.errors import SensorError
from sensor.naming import Namer

NICENESS = 5  # a late name costs less than a skipped step


def label(parent: Parent) -> None:
    order, _ = parent.receive(timeout=60)
    assert isinstance(order, Configure)
    with parent.taking_time():
        namer = Namer(order.settings)
    os.nice(NICENESS)
    parent.send(Ready(namer.provider))
    while True:
        match parent.receive(timeout=1)[0]:
            case Label(job, hurry):
                parent.send(Labeled(namer.name(job, hurry)))
            case Configure(settings):
                try:
                    with parent.taking_time():
                        namer.configure(settings)
                    parent.send(Configured())
                except SensorError as error:
                    parent.send(Configured(refusal=str(error)))
            case Stop():
                namer.close()
                return


if __name__ == "__main__":
    run_child(label)
