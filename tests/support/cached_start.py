"""A process that starts a model once: `python -m tests.support.cached_start JOB`.

JOB is a pickled dictionary of the arguments of `start`. The result is pickled beside it.
"""

import pickle
import resource
import signal
import sys
import time
from pathlib import Path

import litejet

from modelkit import open_model, run


def wait_for_the_others(folder, name, count):
    (folder / name).touch()
    deadline = time.monotonic() + 120
    while len(list(folder.iterdir())) < count:
        assert time.monotonic() < deadline, "another process never started"
        time.sleep(0.002)


def start(model, feeds, options, file_limit=None, dies_at_limit=False, meeting=None):
    if meeting:
        wait_for_the_others(*meeting)
    delegate = litejet.load_delegate(**options)
    if file_limit:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_limit, file_limit))
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL if dies_at_limit else signal.SIG_IGN)
    interpreter = open_model(model, delegate=delegate)
    return [run(interpreter, feed) for feed in feeds], delegate.report()


if __name__ == "__main__":
    job = Path(sys.argv[1])
    job.with_suffix(".result").write_bytes(pickle.dumps(start(**pickle.loads(job.read_bytes()))))
