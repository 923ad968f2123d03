"""The rule for tokens and sentences, compiled."""

from numba.extending import register_jitable

from lexmap.kernels import boundaries
from lexmap.kernels.jit import hot_kernel

for piece in boundaries.PIECES:
    register_jitable(forceinline=True, error_model="numpy", no_cfunc_wrapper=True)(piece)

find_tokens = hot_kernel(boundaries.find_tokens)
