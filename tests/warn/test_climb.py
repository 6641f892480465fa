from itertools import accumulate

import numpy as np
import pytest

from sitcast.warn.climb import _accumulated, _gain, climb


@pytest.mark.parametrize("buckets", [1, 24, 1500])
def test_a_whole_day_at_once_equals_bucket_after_bucket(buckets):
    rng = np.random.default_rng(0)
    start, surprises = rng.uniform(0, 9, (2, 5)), rng.normal(0.3, 2, (buckets, 2, 5))
    expected = np.array(list(accumulate(surprises, climb, initial=start)))
    found = _accumulated(start, _gain(surprises))
    np.testing.assert_allclose(found, expected, atol=1e-12)
    assert ((found == 0) == (expected == 0)).all()
