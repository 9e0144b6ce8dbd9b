"""Netflix's VMAF video quality metric, on the CPU and on CUDA, with libvmaf's scores.

`compare` scores files, as the `vmaf` command does, on one machine or on a Ray cluster. `score` and
`Scorer` take frames that are in memory.

>>> result = vmaf.compare("master.mov", "encode.mp4")
>>> result.mean, result["vmaf"].min()
"""

from ._compare import compare, merge
from ._errors import Error, InputError, MissingFileError, ScoreWarning
from ._results import Result, Results
from ._scorer import Scorer, score
from ._vmaf import VERSION, features, models

__version__ = VERSION

__all__ = [
    "Error",
    "InputError",
    "MissingFileError",
    "Result",
    "Results",
    "ScoreWarning",
    "Scorer",
    "compare",
    "features",
    "merge",
    "models",
    "score",
]
