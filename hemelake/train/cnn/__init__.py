"""The papers' network in a fast and exact form. Needs the `cnn` extra."""

from importlib.util import find_spec

from hemelake.errors import HemelakeError

if not (find_spec("torch") and find_spec("numba")):
    raise HemelakeError(
        "This needs torch and numba. In hemelake's checkout run `pip install '.[cnn]'`. "
        "Without a GPU, install PyTorch's CPU build first, to avoid downloading CUDA."
    )
