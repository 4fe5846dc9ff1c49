import itertools

import pytest

from mbjax.core.threads import map_ahead


def test_results_keep_their_order_and_work_stays_bounded():
    started = []
    results = map_ahead(lambda n: started.append(n) or n * n, itertools.count(), threads=3, ahead=4)
    assert list(itertools.islice(results, 10)) == [n * n for n in range(10)]
    results.close()
    assert max(started) < 10 + 4


def test_an_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(map_ahead(lambda n: 1 / n, [1, 0, 2], threads=2, ahead=2))
