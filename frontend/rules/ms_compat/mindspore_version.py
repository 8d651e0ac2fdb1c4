"""Says at import whether the rules hold on the installed MindSpore. It runs first, since the rest may not load."""

import warnings

import mindspore as ms

MINDSPORE_RELEASE = tuple(int(part) for part in ms.__version__.split(".")[:2])
_REMEDY = "Install 'mindspore==2.10.*'."

if MINDSPORE_RELEASE < (2, 9):
    raise ImportError(
        f"ms_compat needs MindSpore 2.9 or later, and this is {ms.__version__}. "
        f"On 2.7, converted code gives wrong results without an error. {_REMEDY}"
    )
if MINDSPORE_RELEASE == (2, 9):
    warnings.warn(
        f"ms_compat is written for MindSpore 2.10. On {ms.__version__}, a few of its functions raise. {_REMEDY}",
        stacklevel=3,
    )
elif MINDSPORE_RELEASE > (2, 10):
    warnings.warn(
        f"ms_compat is not tested on MindSpore {ms.__version__}, so results may differ from PyTorch's. {_REMEDY}",
        stacklevel=3,
    )
