"""Composites, variables, and MediaPipe's custom ops."""

from flatbuffers import flexbuffers

from modelkit import composite, custom, declare, op
from modelkit.control_flow import branch, for_loop, subgraph
from modelkit.layers import attention, rms_normalize, standardize
from tests.edges.judging import MIXED, SUMMED
from tests.edges.recipes.book import IMAGE, recipe
from tests.edges.recipes.sums import weights_and_bias
from tests.support.custom_ops import REFERENCES, SAME, pack_options
from tests.support.variables import Effects


@recipe("STABLEHLO_COMPOSITE")
def reshaping_composite(draw, name):
    return composite("example.flat", lambda x: op("RESHAPE", x, [-1]), draw.edges(IMAGE))


def float_composite(name, decomposition, *operands):
    if operands[0].dtype.kind != "f":
        raise RuntimeError(f"{name} is for floats")
    return composite(name, decomposition, *operands)


@recipe("STABLEHLO_COMPOSITE", SUMMED)
def rms_norm(draw, name):
    def decomposition(x, gain):
        return op("MUL", rms_normalize(x), gain)

    return float_composite("odml.rms_norm", decomposition, draw.edges(IMAGE), draw.constant([4]))


@recipe("STABLEHLO_COMPOSITE", SUMMED)
def group_norm(draw, name):
    def decomposition(x, gain):
        return op("MUL", standardize(x, [1, 2, 3]), gain)

    return float_composite("odml.group_norm", decomposition, draw.edges(IMAGE), draw.constant([4]))


@recipe("STABLEHLO_COMPOSITE", SUMMED)
def masked_attention(draw, name):
    def decomposition(query, key, value, mask):
        by_head = (op("TRANSPOSE", x, [0, 2, 1, 3]) for x in (query, key, value))
        return op("TRANSPOSE", attention(*by_head, mask), [0, 2, 1, 3])

    operands = [draw.edges(shape) for shape in (*[[1, 5, 2, 4]] * 3, [1, 1, 5, 5])]
    return float_composite("odml.scaled_dot_product_attention", decomposition, *operands)


@recipe("WHILE")
def reversals(draw, name):
    return for_loop(3, lambda _, x: [op("RESHAPE", x, x.shape)], draw.edges(IMAGE))


@recipe("IF")
def either(draw, name):
    def flat(position):
        return lambda *xs: op("RESHAPE", xs[position], [-1])

    x = draw.input([1], (0, 1), bool)
    return branch(x, flat(0), flat(1), draw.edges(IMAGE), draw.edges(IMAGE))


@recipe("STABLEHLO_CASE")
def chosen(draw, name):
    def function(name):
        return subgraph(lambda y: op(name, y), [x])

    index, x = draw.input([], (-1, 3), "int32"), draw.input(IMAGE, dtype="float32")
    options = {"branch_subgraph_indices": [function("NEG"), function("ABS")]}
    return declare(name, index, x, results=[x.value], **options).outputs


@recipe("ASSIGN_VARIABLE CALL_ONCE READ_VARIABLE VAR_HANDLE")
def delay(draw, name):
    effects, x = Effects(), draw.edges(IMAGE)
    effects.initialise(last=draw.frozen(x))
    before = effects.read("last", x)
    effects.assign("last", x)
    return effects.graph(before)


def custom_op(name, options, *operands):
    results = REFERENCES[name](options, *(x.value for x in operands))
    return list(custom(name, *operands, results=results, options=options))


@recipe("Convolution2DTransposeBias", SUMMED)
def transposed_convolution_with_bias(draw, name):
    x = draw.edges(IMAGE)
    return custom_op(name, pack_options(SAME, 2, 2), x, *weights_and_bias(draw, x, [3, 3, 3, 4]))


@recipe("MaxPoolingWithArgmax2D MaxUnpooling2D")
def pooling_with_positions(draw, name):
    x = draw.edges(IMAGE)
    positions = [draw.input(IMAGE, (0, 4))] if name == "MaxUnpooling2D" else []
    return custom_op(name, pack_options(SAME, 2, 2, 2, 2, 0), x, *positions)


@recipe("Resampler", SUMMED)
def resampler(draw, name):
    return custom_op(name, b"", draw.edges(IMAGE), draw.input([2, 5, 5, 2], (-2, 7)))


@recipe("TransformTensorBilinear", SUMMED)
def crop(draw, name):
    options = bytes(flexbuffers.Dumps({"output_height": 5, "output_width": 5}))
    return custom_op(name, options, draw.edges(IMAGE), draw.input([2, 4, 4], (-0.2, 1)))


@recipe("TransformLandmarks", SUMMED)
def transform_landmarks(draw, name):
    return custom_op(name, b"", draw.edges([2, 9, 3]), draw.edges([2, 4, 4]))


@recipe("Landmarks2TransformMatrix", MIXED)
def landmarks_to_matrix(draw, name):
    options = {"subset_idxs": [0, 2, 3], "left_rotation_idx": 0, "right_rotation_idx": 1}
    options |= {"output_width": 8, "output_height": 6, "scale_x": 1.5, "scale_y": 1.25}
    options["target_rotation_radians"] = 0.5
    return custom_op(name, bytes(flexbuffers.Dumps(options)), draw.edges([1, 5, 3]))
