"""NumPy references for MediaPipe's custom ops, which the stock runtime has no kernels for.

Each takes the op's options, a C struct of int32 fields or a FlexBuffers map, and then its operands.
"""

import itertools

import numpy as np
from flatbuffers import flexbuffers

SAME, VALID = 1, 2


def pack_options(*fields):
    return np.int32(fields).tobytes()


def _fields(options, count):
    return np.frombuffer(options, np.int32, count).tolist()


def _same_margin(size, window, stride, padding):
    return max(window - 1 - (size - 1) % stride, 0) if padding == SAME else 0


def convolution_2d_transpose_bias(options, x, weights, bias):
    padding, stride_w, stride_h = _fields(options, 3)
    stride, window, size = (stride_h, stride_w), weights.shape[1:3], x.shape[1:3]
    reach = np.multiply(np.subtract(size, 1), stride) + 1
    canvas = np.zeros([len(x), *(reach + window - 1), len(weights)])
    for row, column in np.ndindex(*window):
        rows = slice(row, row + reach[0], stride_h)
        columns = slice(column, column + reach[1], stride_w)
        canvas[:, rows, columns] += x.astype(np.float64) @ weights[:, row, column].T
    margins = map(_same_margin, size, window, stride, [padding] * 2)
    rows, columns = (slice(margin // 2, margin // 2 - margin or None) for margin in margins)
    return [(canvas[:, rows, columns] + bias).astype(np.float32)]


def max_pooling_with_argmax_2d(options, x):
    """The second result is each maximum's row-major position in its window, plus a tenth."""
    padding, stride_w, stride_h, window_w, window_h = _fields(options, 5)
    margins = map(
        _same_margin, x.shape[1:3], (window_h, window_w), (stride_h, stride_w), [padding] * 2
    )
    table = [(0, 0), *((margin // 2, margin - margin // 2) for margin in margins), (0, 0)]
    padded = np.pad(np.fmax(x, -np.inf), table, constant_values=-np.inf)
    windows = np.lib.stride_tricks.sliding_window_view(padded, (window_h, window_w), (1, 2))
    windows = windows[:, ::stride_h, ::stride_w]
    windows = windows.reshape(*windows.shape[:4], -1)
    return [windows.max(-1), windows.argmax(-1).astype(np.float32) + np.float32(0.1)]


def max_unpooling_2d(options, x, positions):
    """Values land in the input's order, so the later of two for one place stays."""
    _, stride_w, stride_h, window_w, window_h = _fields(options, 5)
    batch, height, width, channels = x.shape
    result = np.zeros([batch, height * window_h, width * window_w, channels], np.float32)
    top = max((height - 1) * stride_h + window_h - result.shape[1], 0) // 2
    left = max((width - 1) * stride_w + window_w - result.shape[2], 0) // 2
    for (image, row, column, channel), value in np.ndenumerate(x):
        down, across = divmod(int(positions[image, row, column, channel]), window_w)
        at = row * stride_h - top + down, column * stride_w - left + across
        if 0 <= at[0] < result.shape[1] and 0 <= at[1] < result.shape[2]:
            result[image, *at, channel] = value
    return [result]


def resampler(_options, image, warp):
    """Bilinear samples at the warp's (x, y) positions, with zeros outside the image."""
    batch = np.arange(len(image)).reshape(-1, 1, 1)
    height, width = image.shape[1:3]
    x, y = warp[..., 0].astype(np.float64), warp[..., 1].astype(np.float64)
    total = 0
    for down, right in itertools.product((0, 1), repeat=2):
        row, column = np.floor(y).astype(int) + down, np.floor(x).astype(int) + right
        inside = (row >= 0) & (row < height) & (column >= 0) & (column < width)
        weight = (1 - abs(y - row)) * (1 - abs(x - column))
        pixels = np.where(inside[..., None], image[batch, row % height, column % width], 0)
        total = total + weight[..., None] * pixels
    return [total.astype(np.float32)]


def landmarks_to_matrix(options, landmarks):
    """With points as complex numbers, so that a product turns them."""
    given = flexbuffers.Loads(options)
    matrices = []
    for points in landmarks[..., 0].astype(np.float64) + 1j * landmarks[..., 1]:
        line = points[given["right_rotation_idx"]] - points[given["left_rotation_idx"]]
        turn = np.exp(1j * (np.angle(line) - given["target_rotation_radians"]))
        upright = points[given["subset_idxs"]] / turn
        low, high = (complex(end(upright.real), end(upright.imag)) for end in (min, max))
        across = turn * (high - low).real * given["scale_x"]
        down = turn * 1j * (high - low).imag * given["scale_y"]
        corner = (turn * (low + high) - across - down) / 2
        columns = np.array(
            [across / given["output_width"], down / given["output_height"], 0, corner]
        )
        matrices.append([columns.real, columns.imag, [0, 0, 1, 0], [0, 0, 0, 1]])
    return [np.float32(matrices)]


def transform_landmarks(_options, landmarks, matrices):
    moved = landmarks.copy()
    moved[..., :2] = landmarks[..., :2] @ matrices[:, :2, :2].mT + matrices[:, None, :2, 3]
    return [moved]


def transform_tensor_bilinear(options, image, matrices):
    given = flexbuffers.Loads(options)
    grid = np.dstack(np.meshgrid(range(given["output_width"]), range(given["output_height"])))
    centres = np.tile(grid.reshape(1, -1, 2) + 0.5, (len(image), 1, 1))
    warp = transform_landmarks(b"", centres, matrices)[0].reshape(-1, *grid.shape) - 0.5
    inside = ((warp >= 0) & (warp <= np.subtract(image.shape[2:0:-1], 1))).all(-1, keepdims=True)
    return [np.where(inside, resampler(b"", image, warp)[0], 0)]


REFERENCES = {
    "Convolution2DTransposeBias": convolution_2d_transpose_bias,
    "Landmarks2TransformMatrix": landmarks_to_matrix,
    "MaxPoolingWithArgmax2D": max_pooling_with_argmax_2d,
    "MaxUnpooling2D": max_unpooling_2d,
    "Resampler": resampler,
    "TransformLandmarks": transform_landmarks,
    "TransformTensorBilinear": transform_tensor_bilinear,
}
