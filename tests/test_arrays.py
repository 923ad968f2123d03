import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from lexmap.arrays import sorted_set


@given(st.lists(st.lists(st.integers(-5, 5)), min_size=1))
def test_a_sorted_set_has_each_integer_once(lists):
    found = sorted_set(*(np.array(values, np.int64) for values in lists))
    assert found.tolist() == sorted(set().union(*lists))
