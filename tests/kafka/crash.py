"""`python -m tests.kafka.crash STEP run ...` dies, as by kill -9, just after that step."""

import os
import pkgutil
import signal
import sys

from streamminer.cli import main

STORE = "streamminer.store"
STEPS = {
    "input written": (
        f"{STORE}.store:Store",
        "append",
        lambda _, admitted, *rest: admitted.records,
    ),
    "input committed": (
        "streamminer.service.journal:Journal",
        "write",
        lambda _, screened, *rest: len(screened.batch),
    ),
    "snapshots written": (f"{STORE}.store:Store", "save_checkpoint", None),
    "snapshots committed": ("streamminer.service.service:Service", "_announce", lambda _, new: new),
    "records sent": ("kafka:KafkaProducer", "send", None),
    "position sent": ("kafka:KafkaProducer", "send_offsets_to_transaction", None),
    "transaction committed": ("kafka:KafkaProducer", "commit_transaction", None),
    "mark stored": ("streamminer.service.publisher:Publisher", "_publish_some", None),
}


def die_after(step):
    owner, name, counts = STEPS[step]
    owner = pkgutil.resolve_name(owner)
    original = getattr(owner, name)

    def dying(*arguments, **keywords):
        result = original(*arguments, **keywords)
        if name == "send":
            result.get()
        if result is not False and (counts is None or counts(*arguments)):
            os.kill(os.getpid(), signal.SIGKILL)
        return result

    setattr(owner, name, dying)


if __name__ == "__main__":
    die_after(sys.argv[1])
    sys.exit(main(sys.argv[2:]))
