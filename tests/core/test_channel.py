import os
import queue
import socket
import threading

from sensor.core.channel import Channel


def test_descriptors_pass_while_both_ends_read_and_write(tmp_path):
    ends, inboxes = [Channel(end.detach()) for end in socket.socketpair()], [queue.SimpleQueue(), queue.SimpleQueue()]

    def listen(end, inbox):
        for item in end.messages():
            inbox.put(item)

    for end, inbox in zip(ends, inboxes, strict=True):
        threading.Thread(target=listen, args=(end, inbox), daemon=True).start()
    with (tmp_path / "ring").open("w") as file:
        for number in range(100):
            ends[0].send(number, file.fileno())
            ends[1].send(-number)
        for number in range(100):
            message, descriptor = inboxes[1].get(timeout=10)
            assert message == number and os.path.sameopenfile(descriptor, file.fileno())
            os.close(descriptor)
            assert inboxes[0].get(timeout=10) == (-number, None)
