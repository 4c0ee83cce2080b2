"""Train as another processor would: with other kernels, which round differently."""

import json
import os
import subprocess
import sys
from pathlib import Path

ANOTHER_PROCESSOR = {
    "ATEN_CPU_CAPABILITY": "default",
    "MKL_CBWR": "COMPATIBLE",
    "OPENBLAS_CORETYPE": "Nehalem",
}
SCRIPT = """
import json, sys
from viz_core import save_run, train
save_run(train(**json.loads(sys.argv[2])), sys.argv[1])
"""


def saved_elsewhere(path, **settings):
    """Save at `path` the run that `train(**settings)` makes on another processor."""
    subprocess.run(
        [sys.executable, "-c", SCRIPT, Path(path).absolute(), json.dumps(settings)],
        cwd=Path(__file__).parent.parent,
        env=os.environ | ANOTHER_PROCESSOR,
        check=True,
    )
    return path
