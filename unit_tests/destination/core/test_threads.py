from threading import Barrier, current_thread, main_thread

import pytest

from destination_warehouse.core.threads import map_on_threads


def test_items_are_worked_on_side_by_side_and_come_back_in_order():
    together = Barrier(3, timeout=30)

    def doubled(number):
        together.wait()
        return 2 * number

    assert map_on_threads(doubled, range(9), 3) == list(range(0, 18, 2))


def test_an_error_on_another_thread_reaches_the_caller():
    together = Barrier(2, timeout=30)

    def work(_):
        together.wait()
        if current_thread() is not main_thread():
            raise LookupError

    with pytest.raises(LookupError):
        map_on_threads(work, range(2), 2)
