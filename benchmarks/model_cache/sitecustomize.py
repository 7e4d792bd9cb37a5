"""Makes each Python that has this folder on its path remember what the models return, in the file SENSOR_MODEL_CACHE.

A result is known by the bytes of the graph and of the input, and by what ran it. So the product's own code runs
unchanged, and gets what it would have got from the model.
"""

import hashlib
import os
import sqlite3
from contextlib import closing
from importlib.metadata import version

import msgpack
import numpy as np

from sensor.inference.runtime import Runtime

_load = Runtime._load


def _remembering(runtime, device, graph, size):
    session = _load(runtime, device, graph, size)
    with graph.open("rb") as file:
        model = hashlib.file_digest(file, "sha1").hexdigest(), version("openvino") if device == "openvino" else ""
    infer = session.run

    def run(outputs, inputs):
        shapes = {name: (tensor.shape, tensor.dtype.str) for name, tensor in inputs.items()}
        digest = hashlib.sha1(repr((model, session.provider, list(outputs), shapes)).encode())
        for tensor in inputs.values():
            digest.update(np.ascontiguousarray(tensor))
        if row := database.execute("SELECT arrays FROM results WHERE key = ?", (digest.digest(),)).fetchone():
            return [np.frombuffer(data, kind).reshape(shape).copy() for kind, shape, data in msgpack.unpackb(row[0])]
        results = infer(outputs, inputs)
        arrays = msgpack.packb([(each.dtype.str, each.shape, each.tobytes()) for each in results])
        database.execute("INSERT OR IGNORE INTO results VALUES (?, ?)", (digest.digest(), arrays))
        return results

    database = sqlite3.connect(os.environ["SENSOR_MODEL_CACHE"], 60, isolation_level=None, check_same_thread=False)
    database.execute("PRAGMA synchronous = OFF")
    session.run = run
    return session


with closing(sqlite3.connect(os.environ["SENSOR_MODEL_CACHE"], 60)) as _database:
    _database.execute("PRAGMA journal_mode = WAL")
    _database.execute("CREATE TABLE IF NOT EXISTS results (key BLOB PRIMARY KEY, arrays BLOB)")
Runtime._load = _remembering
