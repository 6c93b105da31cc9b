from modelkit.layers import pool
from tests.support.kinds import cases, each


def random_pool(draw, name):
    size, padding = draw.pick((2, 2), (3, 3), draw.pair(1, 5)), draw.padding()
    x = draw.input(draw.image_shape(max(size) if padding == "VALID" else 1))
    return pool(name, x, size, draw.pair(1, 3), padding, draw.activation())


@cases(float32=8, mixed=2, f16=2, uint8=4, int8=4, int16=2)
@each("AVERAGE_POOL_2D", "MAX_POOL_2D")
def test_pool(draw, check, name):
    check(random_pool(draw, name))


@cases(float32=4, f16=1)
def test_l2_pool(draw, check):
    check(random_pool(draw, "L2_POOL_2D"))


@cases(float32=2, f16=1, uint8=1, int8=1)
@each("AVERAGE_POOL_2D", "MAX_POOL_2D")
def test_global_pool(draw, check, name):
    x = draw.input(draw.image_shape(draw.pick(7, 40)), (-1, 2))
    check(pool(name, x, x.shape[1:3], 1, "VALID"))
