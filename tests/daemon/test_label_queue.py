from sensor.daemon.label_queue import MAX_WAITING, LabelQueue
from sensor.naming import LabelJob


def job(kind, name, camera="door"):
    return LabelJob({"type": kind, "id": name, "camera": camera}, None)


def test_final_names_go_first_and_replace_their_provisional_ones():
    queue = LabelQueue()
    for waiting in (job("updated", "a"), job("updated", "b", "yard"), job("closed", "a")):
        queue.add(waiting, 0)
    assert [queue.take(0)[0].job for _ in range(len(queue))] == [job("closed", "a"), job("updated", "b", "yard")]


def test_it_hurries_only_when_behind():
    queue = LabelQueue()
    for name in "abcde":
        queue.add(job("closed", name), 0)
    assert [queue.take(now)[1] for now in (0, 0, 0, 0, 5)] == [True, True, False, False, True]


def test_it_gives_up_on_the_oldest_when_full_and_on_a_job_that_keeps_killing_the_labeler():
    queue = LabelQueue()
    for number in range(MAX_WAITING + 1):
        queue.add(job("closed", number), 0)
    assert [ticket.job.event["id"] for ticket in queue.hopeless(0)] == [0]
    queue.put_back(queue.take(0)[0])
    assert queue.hopeless(0) == []
    queue.put_back(queue.take(0)[0])
    assert [ticket.job.event["id"] for ticket in queue.hopeless(0)] == [1]
    assert len(queue.hopeless(1000)) == MAX_WAITING - 1
