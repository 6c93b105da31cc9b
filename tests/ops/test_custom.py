"""MediaPipe's custom ops, against NumPy."""

import numpy as np
import pytest
from flatbuffers import flexbuffers

from modelkit import Graph, custom, open_model, run, serialize
from modelkit.layers import pool, transpose_conv
from tests.support.compare import assert_agrees
from tests.support.custom_ops import REFERENCES, SAME, VALID, pack_options
from tests.support.kinds import cases

NO_ACTIVATION = 0
PADDINGS = {"SAME": SAME, "VALID": VALID}


def check_custom(check, name, options, inputs, constants=(), **limit):
    def reference(feed):
        return REFERENCES[name](options, *feed, *(tensor.value for tensor in constants))

    results = reference([tensor.value for tensor in inputs])
    outputs = custom(name, *inputs, *constants, results=results, options=options)
    check(*outputs, reference=reference, **limit)


def pool_options(padding, stride, window):
    return pack_options(padding, *stride[::-1], *window[::-1], NO_ACTIVATION)


@cases(float32=6, f16=1)
def test_convolution_2d_transpose_bias(draw, check):
    stride = draw.pair(1, 3)
    x = draw.input(draw.image_shape())
    window = [max(1, step + draw.integer(-1, 2)) for step in stride]
    weights = draw.weights([draw.channels(), *window, x.shape[3]])
    options = pack_options(draw.pick(SAME, VALID), *stride[::-1])
    check_custom(
        check, "Convolution2DTransposeBias", options, [x], [weights, draw.bias(x, weights)]
    )


@pytest.mark.parametrize(("size", "spread"), [(4, 8), (5, 9)])
def test_same_transposed_size_follows_the_input_s_parity(draw, check, size, spread):
    x, weights = draw.input([1, size, size, 2]), draw.weights([3, 4, 4, 2])
    options, bias = pack_options(SAME, 2, 2), draw.bias(x, weights)
    [y] = REFERENCES["Convolution2DTransposeBias"](options, x.value, weights.value, bias.value)
    assert y.shape == (1, spread, spread, 3)
    check_custom(check, "Convolution2DTransposeBias", options, [x], [weights, bias])


@cases(float32=5)
def test_max_pooling_with_argmax(draw, check):
    window = draw.pick((2, 2), draw.pair(1, 3))
    options = pool_options(draw.pick(SAME, VALID), draw.pick(window, draw.pair(1, 3)), window)
    x = draw.input(draw.image_shape(3))
    check_custom(check, "MaxPoolingWithArgmax2D", options, [x], limit=0)


@cases(float32=2)
@pytest.mark.parametrize("gap", [0, -1, 1], ids=["abutting", "overlapping", "apart"])
def test_max_unpooling(draw, check, gap):
    window = draw.pick((2, 2), draw.pair(2, 3))
    x = draw.input(draw.image_shape())
    positions = draw.sampled(
        x.shape, lambda shape: np.floor(draw.values(shape, (0, np.prod(window)))) + 0.1
    )
    options = pool_options(draw.pick(SAME, VALID), [size + gap for size in window], window)
    check_custom(check, "MaxUnpooling2D", options, [x, positions], limit=0)


@cases(float32=4)
def test_resampler(draw, check):
    image = draw.input(draw.image_shape(3))
    warp = draw.input([image.shape[0], *draw.pair(3, 9), 2], (-2, max(image.shape[1:3]) + 1))
    check_custom(check, "Resampler", b"", [image, warp])


@cases(float32=3, f16=1)
def test_landmarks_to_transform_matrix(draw, check):
    count = draw.integer(5, 40)
    landmarks = draw.input([draw.integer(1, 2), count, 3], (0, 48))
    options = {
        "subset_idxs": list(range(draw.integer(0, 1), count, draw.integer(1, 2))),
        "left_rotation_idx": draw.integer(0, 1),
        "right_rotation_idx": draw.integer(2, count - 1),
        "target_rotation_radians": draw.pick(0.0, 1.5),
        "output_width": draw.integer(2, 20),
        "output_height": draw.integer(2, 20),
        "scale_x": 1.5,
        "scale_y": 1.25,
    }
    check_custom(check, "Landmarks2TransformMatrix", bytes(flexbuffers.Dumps(options)), [landmarks])


@cases(float32=3)
def test_transform_landmarks(draw, check):
    landmarks = draw.input([draw.integer(1, 2), draw.integer(1, 40), draw.pick(2, 3)])
    check_custom(
        check, "TransformLandmarks", b"", [landmarks, draw.input([landmarks.shape[0], 4, 4])]
    )


@cases(float32=3, f16=1)
def test_transform_tensor_bilinear(draw, check):
    image = draw.input(draw.image_shape(5))
    matrices = draw.input([image.shape[0], 4, 4], (-0.2, 1))
    options = {"output_height": draw.integer(3, 9), "output_width": draw.integer(3, 9)}
    check_custom(
        check, "TransformTensorBilinear", bytes(flexbuffers.Dumps(options)), [image, matrices]
    )


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("TransformLandmarks", {"dimensions": 3, "scale": 2.0}, "dimensions is not known"),
        ("TransformTensorBilinear", {"output_height": 4}, "output_width is missing"),
        ("TransformTensorBilinear", {"output_height": 0, "output_width": 4}, "holds 0"),
        ("Landmarks2TransformMatrix", {"subset_idxs": [1, -2]}, "holds -2"),
    ],
)
def test_op_with_other_attributes_is_declined(gpu, draw, name, options, cause):
    x = draw.input([1, 4, 4])
    outputs = custom(name, x, x, results=[x.value], options=bytes(flexbuffers.Dumps(options)))
    delegate = gpu.delegate()
    with pytest.raises(RuntimeError, match="unresolved custom op"):
        run(open_model(serialize(Graph(outputs)), delegate=delegate), [x.value])
    assert cause in delegate.report()["ops_declined"][0]["reason"]


@pytest.mark.parametrize("padding", PADDINGS)
@pytest.mark.parametrize("window", [(2, 3), (3, 6)], ids=["abutting", "overlapping"])
def test_references_agree_with_their_builtin_relatives(draw, padding, window):
    x, stride = draw.input([2, 7, 8, 3]), (2, 3)
    weights = draw.weights([4, *window, 3])
    bias = draw.bias(x, weights)
    options = pool_options(PADDINGS[padding], stride, window)

    [spread] = REFERENCES["Convolution2DTransposeBias"](options, x.value, weights.value, bias.value)
    builtin = transpose_conv(spread.shape, weights, x, bias, stride=stride, padding=padding)
    assert_agrees(spread, builtin.value)

    maxima, _ = REFERENCES["MaxPoolingWithArgmax2D"](options, x.value)
    assert_agrees(maxima, pool("MAX_POOL_2D", x, window, stride, padding).value, limit=0)
