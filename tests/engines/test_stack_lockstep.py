import signal
import threading

import pytest

from mcd.engines.lockstep import gathered, on_first_thread, together


class Doubler:
    def __init__(self):
        self.batches = []

    def __call__(self, items):
        self.batches.append(items)
        return [2 * item for item in items]


@pytest.fixture(autouse=True)
def no_thread_is_left():
    before = set(threading.enumerate())
    yield
    assert set(threading.enumerate()) <= before


def test_nested_and_uneven_calls_share_batches_in_order():
    double = Doubler()

    def call(count):
        answers = together(lambda item: gathered(double, 10 * count + item), range(count))
        return gathered(double, sum(answers))

    assert together(call, [2, 0, 1, 3]) == [164, 0, 40, 372]
    assert double.batches == [[20, 21, 0, 10, 30, 31, 32], [82, 20, 186]]


@pytest.mark.parametrize(
    ("nbytes", "batches"),
    [(0, [9]), (2**28, [3, 3, 3]), (2**29, [2, 2, 2, 2, 1]), (2**31, [1] * 9)],
)
def test_nested_calls_share_one_gibibyte(nbytes, batches):
    double = Doubler()
    together(lambda _: together(lambda item: gathered(double, item), "abc", nbytes), "abc", nbytes)
    assert [len(batch) for batch in double.batches] == batches


def test_errands_run_on_the_first_thread_without_giving_up_the_turn():
    events = []

    def call(item):
        events.append((item, on_first_thread(threading.current_thread)))
        with pytest.raises(ZeroDivisionError):
            on_first_thread(lambda: 1 / 0)
        events.append(item)

    together(lambda items: together(call, items), ["ab", "cd"])
    first = threading.current_thread()
    assert events == [event for item in "abcd" for event in ((item, first), item)]


def test_a_failed_batch_fails_its_own_calls_alone():
    def refuse(_):
        raise MemoryError

    def call(serve):
        try:
            return gathered(serve, 1)
        except MemoryError:
            return None

    assert together(call, [refuse, Doubler(), refuse]) == [None, 2, None]


@pytest.mark.parametrize("where", ["a call", "a batch", "a signal"])
def test_an_error_or_ctrl_c_unwinds_every_call(where):
    unwound = []

    def serve(items):
        if where == "a batch":
            raise KeyboardInterrupt
        return items

    def call(item):
        try:
            gathered(serve, item)
            if item == "c" and where == "a call":
                raise OSError
            if item == "c" and where == "a signal":
                signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            while True:
                gathered(serve, item)
        finally:
            unwound.append(item)

    with pytest.raises(OSError if where == "a call" else KeyboardInterrupt):
        together(lambda items: together(call, items), ["ab", "cd"])
    assert sorted(unwound) == list("abcd")
