import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sensor.naming import records
from sensor.naming.observations import joined
from sensor.naming.scorers.image_text import row_type

ROW = row_type(768, 512)


@given(st.lists(st.tuples(st.integers(1, 5), st.integers(1, ROW.itemsize)), min_size=1, max_size=4), st.integers(0, 99))
def test_records_come_back_whole_however_many_zeros_their_rows_end_in(shapes, seed):
    tables = []
    for rows, used in [*shapes, (13, 241), (1, 801)]:  # the last two would have a length of version 1
        table = np.random.default_rng(seed).integers(1, 255, (rows, ROW.itemsize), np.uint8)
        table[:, used:] = 0
        tables.append(table.view(ROW)[:, 0])
    packed = [records.pack(table) for table in tables]
    unpacked, owners = records.unpack(packed, ROW)
    assert unpacked.tobytes() == joined(tables).tobytes() and np.bincount(owners).tolist() == list(map(len, tables))
    assert len(packed[0]) <= 4 + shapes[0][0] * shapes[0][1]
