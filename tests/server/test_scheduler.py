import asyncio
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier, Event, Thread
from time import sleep

import pytest

from logreg.server.scheduler import LeaseLock, UploadThrottle


def test_holders_within_their_lease_never_overlap():
    lock, events = LeaseLock(600), []

    def acquire_lock(_):
        with lock.acquire():
            events.append("enter")
            sleep(0.002)
            events.append("exit")

    with ThreadPoolExecutor(6) as executor:
        list(executor.map(acquire_lock, range(24)))
    assert events == ["enter", "exit"] * 24


def test_an_expired_lease_admits_the_next_holder():
    lock, barrier = LeaseLock(0.01), Barrier(3, timeout=60)

    def acquire_lock(_):
        with lock.acquire():
            return barrier.wait()

    with ThreadPoolExecutor(3) as executor:
        assert sorted(executor.map(acquire_lock, range(3))) == [0, 1, 2]


def test_an_exception_releases_the_lock():
    lock, acquired = LeaseLock(600), Event()

    def acquire_lock():
        with lock.acquire():
            acquired.set()

    with pytest.raises(KeyboardInterrupt), lock.acquire():
        raise KeyboardInterrupt
    Thread(target=acquire_lock, daemon=True).start()
    assert acquired.wait(60)


def test_a_change_overtakes_queued_page_loads():
    lock, order = LeaseLock(600), []

    def acquire_lock(kind):
        with lock.acquire(low_priority=kind == "page load"):
            order.append(kind)
            sleep(0.05)  # otherwise the next page load could acquire the lock before the change's thread wakes

    with ThreadPoolExecutor(9) as executor, lock.acquire():
        for kind in ["page load"] * 8 + ["change"]:
            executor.submit(acquire_lock, kind)
            sleep(0.05)
    assert order.index("change") < 4


def test_concurrent_uploads_interleave_with_a_page_while_one_has_stalled(run_async):
    events = []

    async def store_chunks(scope, receive, send):
        while chunk := await receive():
            events.append((scope["name"], chunk))

    def start_upload(app, name):
        chunks = iter([1, 2, 3, None])

        async def receive():
            await (asyncio.Event().wait() if name == "stalled" else asyncio.sleep(0))
            return next(chunks)

        return asyncio.create_task(app({"method": "PUT", "name": name}, receive, None))

    async def send_page():
        for _ in range(5):
            await asyncio.sleep(0)
        events.append("page")

    async def run_requests():
        app = UploadThrottle(store_chunks)
        stalled, *others = (start_upload(app, name) for name in ("stalled", "a", "b"))
        await asyncio.wait_for(asyncio.gather(*others, send_page()), 60)
        stalled.cancel()

    run_async(run_requests())
    assert events.index("page") < events.index(("b", 2))
    events.remove("page")
    assert events == [(name, chunk) for chunk in (1, 2, 3) for name in "ab"]
