"""The real server, as `serve` starts it."""

import random
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from annotation_crowd import Annotator, audit, fill, serving

from accentor_collect.store.database import Database
from accentor_collect.workflows.status import status

KILLS = 20


def acknowledged(annotators):
    return {key: sent for each in annotators for key, sent in each.acknowledged.copy().items()}


def work_until_cut_off(annotator, progress):
    try:
        while annotator.cycle():
            progress.release()
    except ConnectionError:
        return True
    return False


def test_twenty_kills_under_load_lose_and_repeat_no_label(db_url):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    chance, annotators = random.Random(0), []
    with Database(db_url) as database, ThreadPoolExecutor(8) as pool:
        fill(database, 900)
        for _ in range(KILLS):
            progress = threading.Semaphore(0)
            with serving(db_url, "--annotators", 2, port=port) as server:
                annotators = annotators or [Annotator(server.link, f"p{n}") for n in range(8)]
                working = [pool.submit(work_until_cut_off, each, progress) for each in annotators]
                assert all(progress.acquire(timeout=300) for _ in range(10))
                time.sleep(chance.uniform(0, 0.03))
            assert all(each.result() for each in working)  # everyone was cut off at work
        with serving(db_url, port=port):
            assert all(each.cycle() for each in annotators)  # what was in flight is sent again
        sent = acknowledged(annotators)
        assert len(sent) >= 10 * KILLS
        assert audit(database, sent, opinions=2) == (0, 0)
        assert status(db_url)["answers"] == len(sent)


def test_several_server_processes_share_a_job_that_is_still_growing(db_url):
    with Database(db_url) as database, ThreadPoolExecutor(8) as pool:
        fill(database, 10)
        with serving(db_url, "--annotators", 3, "--workers", 3) as server:
            annotators = [Annotator(server.link, f"p{n}") for n in range(8)]
            assert len(server.process.children()) == 3
            progress = threading.Semaphore(0)
            working = [pool.submit(work_until_cut_off, each, progress) for each in annotators]
            for _ in range(10):
                fill(database, 2)
            assert not any(each.result() for each in working)
            assert not any(pool.map(work_until_cut_off, annotators, [progress] * 8))
            assert not [m for m in server.process.memory_maps() if "torch" in m.path]
            server.process.terminate()
            assert server.process.wait() == 0
        assert len(acknowledged(annotators)) == 90
        assert audit(database, acknowledged(annotators), opinions=3) == (0, 0)
        assert status(db_url)["labelled"] == 300
