"""What the pipeline asks of the labeler, and what it answers."""

from dataclasses import dataclass, field, replace

from sensor.core.events import Action, Closed, Embedding, Event, Updated
from sensor.naming.actor_views import ActorView
from sensor.naming.evidence import Evidence


@dataclass(frozen=True)
class FinalJob:
    event: Closed
    stream: str  # times compare only within one
    evidence: Evidence | None  # of the whole view, unless actors explain it
    nobody: bool = False  # the detector saw no person
    witness: ActorView | None = None  # one of its actors, for a labeler that had no time to look at any

    @property
    def camera(self) -> str:
        return self.event.camera


@dataclass(frozen=True)
class LiveJob:
    """How things stand at a camera. A newer one makes it needless."""

    camera: str
    stream: str
    time: float
    at: float
    present: frozenset[str]
    views: list[ActorView]
    proposal: Updated | None = None  # the open one, which lacks only its name
    due: bool = False  # it is to be told of even without a name
    evidence: Evidence | None = None
    nobody: bool = False

    def about(
        self, proposal: Updated, due: bool = False, evidence: Evidence | None = None, nobody: bool = False
    ) -> "LiveJob":
        return replace(self, proposal=proposal, due=due, evidence=evidence, nobody=nobody)

    def after(self, older: "LiveJob") -> "LiveJob":
        """With what only the older one, which it replaces, had to ask."""
        job = replace(self, views=self.views or [view for view in older.views if view.actor in self.present])
        if not (self.proposal and older.proposal and self.proposal.id == older.proposal.id):
            return job
        whole = self if self.evidence else older
        return replace(job, due=self.due or older.due, evidence=whole.evidence, nobody=whole.nobody)


LabelJob = FinalJob | LiveJob


@dataclass(frozen=True)
class ActorName:
    actor: str
    at: float
    kind: str
    box: list[float]
    actions: list[Action]
    withheld: list[Action] = field(default_factory=list)
    is_a_likeness: bool = False  # of a person, whatever the detector says
    down: frozenset[str] = frozenset()  # the watched phrases that say that someone falls or lies


@dataclass(frozen=True)
class Named:
    event: Event
    embedding: Embedding | None = None


@dataclass(frozen=True)
class Answer:
    proposal: Named | None = None
    actors: list[ActorName] = field(default_factory=list)
