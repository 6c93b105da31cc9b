"""What it means for results to agree."""

import numpy as np

# Relative L2 error. A 16-bit float rounds by up to 5e-4; `f16` may also add in 16 bits.
LIMITS = {"f32": 1e-5, "mixed": 3e-3, "f16": 1e-2}
# One element may be this many limits off, measured on its own size plus the typical size.
ELEMENT_SLACK = 10


def relative_error(got, want):
    wide = np.result_type(want, np.float64)
    distance = np.linalg.norm(got.astype(wide) - want.astype(wide))
    return distance / max(np.linalg.norm(want.astype(wide)), np.finfo(np.float32).tiny)


def assert_close(got, want, limit):
    finite = np.isfinite(want)
    np.testing.assert_array_equal(got[~finite], want[~finite])
    got, want = got[finite], want[finite].astype(np.result_type(want, np.float64))
    typical = np.linalg.norm(want) / np.sqrt(max(want.size, 1))
    bound = ELEMENT_SLACK * limit
    np.testing.assert_allclose(got, want, rtol=bound, atol=bound * typical)
    error = relative_error(got, want)
    assert error <= limit, f"relative error {error:.3g} is above {limit:g}"


def assert_agrees(got, want, limit=LIMITS["f32"], quantized=False):
    """Floats within `limit`, quantized values within one step, and all else exact.

    A limit of zero asks for equality whatever the type.
    """
    assert (got.dtype, got.shape) == (want.dtype, want.shape)
    if limit and want.dtype == np.float16:
        assert_close(got, want, max(limit, LIMITS["mixed"]))
    elif limit and want.dtype.kind in "fc":
        assert_close(got, want, limit)
    elif limit and quantized:
        np.testing.assert_allclose(got.astype(np.int64), want.astype(np.int64), rtol=0, atol=1)
    else:
        np.testing.assert_array_equal(got, want)


def assert_calls_agree(got, want, limit=LIMITS["f32"], quantized=()):
    """Compares lists of calls' outputs; `quantized` has the positions of quantized outputs.

    Each output is judged over all calls at once: a lone value near zero has no relative error
    worth the name.
    """
    assert [[y.shape for y in call] for call in got] == [[y.shape for y in call] for call in want]
    for position in range(len(want[0])):
        pooled = [np.concatenate([ys[position].ravel() for ys in side]) for side in (got, want)]
        try:
            assert_agrees(*pooled, limit, position in quantized)
        except AssertionError as error:
            error.add_note(f"in output {position}, flattened over {len(want)} calls")
            raise
