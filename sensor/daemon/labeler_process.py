"""The process that names actors and proposals, one job at a time."""

import logging
from concurrent.futures import ThreadPoolExecutor

from sensor.config.settings import Settings
from sensor.core.errors import SensorError
from sensor.daemon.allocator import return_free_memory
from sensor.daemon.child import Parent, run_child
from sensor.daemon.messages import Answered, Configure, Configured, Label, Ready, Stop
from sensor.daemon.troubles import OnTheCpu
from sensor.inference.runtime import gpu_problem
from sensor.inference.text_tower import forget_tokenizers
from sensor.naming.namer import Namer

log = logging.getLogger(__name__)


def label(parent: Parent) -> None:
    order, _ = parent.receive(timeout=60)
    assert isinstance(order, Configure)
    with parent.taking_time():
        namer = Namer(order.settings, for_search=True)
    _free_text_models()
    if problem := gpu_problem():
        parent.send(OnTheCpu(problem))
    parent.send(namer.watched)
    parent.send(Ready(namer.provider))
    # New phrases can take minutes to embed. One thread, so that the answers keep the order of the questions.
    preparing = ThreadPoolExecutor(1)
    while True:
        match parent.receive(timeout=1)[0]:
            case Label(job, hurry):
                parent.send(Answered(namer.name(job, hurry)))
            case Configure(settings):
                preparing.submit(_configure, parent, namer, settings)
            case Stop():
                namer.close()
                return


def _configure(parent: Parent, namer: Namer, settings: Settings) -> None:
    refusal = None
    try:
        namer.configure(settings)
        parent.send(namer.watched)
    except SensorError as error:
        refusal = str(error)
    except Exception:
        log.exception("the labeler failed on the new phrases")
        refusal = "the labeler failed on the new phrases; see the log"
    _free_text_models()
    parent.send(Configured(refusal))


def _free_text_models() -> None:
    """They are needed again only when the phrases change, and their tokenizers alone take 80 MB."""
    forget_tokenizers()
    return_free_memory()


if __name__ == "__main__":
    run_child(label)
