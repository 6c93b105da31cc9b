"""StableHLO's ops over windows."""

import numpy as np

from modelkit import Graph, declare, placeholder

COMBINERS = [f"STABLEHLO_{name}" for name in ("ADD", "MULTIPLY", "MAXIMUM", "MINIMUM")]


def combiner(name, dtype):
    """A subgraph of that op. With None, one that gives its second input."""
    old, new = (placeholder(np.zeros((), dtype)) for _ in range(2))
    return Graph(
        declare(name, old, new, results=[old.value]).outputs if name else [new], [old, new]
    )


class Windows:
    """A random way to pick windows of `x`, with some indices past both its ends."""

    def __init__(self, draw, x, has_scalar_indices=False):
        self.x = x
        axes = range(x.rank)
        self.indexed = draw.choices.sample(
            axes, 1 if has_scalar_indices else draw.integer(1, x.rank)
        )
        self.sizes = [
            draw.pick(1, draw.integer(1, size))
            if axis in self.indexed
            else draw.pick(size, size, 1)
            for axis, size in enumerate(x.shape)
        ]
        self.dropped = [axis for axis in axes if self.sizes[axis] == 1 and draw.flag()]
        kept = [size for axis, size in enumerate(self.sizes) if axis not in self.dropped]
        batch = draw.pick([6], [6], [2, 3], [])
        rank = len(batch) + len(kept)
        last = range(len(batch), rank)
        self.window_axes = sorted(draw.pick(last, draw.choices.sample(range(rank), len(kept))))
        sources = iter(batch), iter(kept)
        self.shape = [next(sources[axis in self.window_axes]) for axis in range(rank)]
        self.vector_axis = len(batch) if has_scalar_indices else draw.integer(0, len(batch))
        shape = list(batch)
        shape.insert(self.vector_axis, len(self.indexed))
        reach = min(x.shape[axis] for axis in self.indexed)
        self.indices = draw.input(shape, (-1, reach), draw.pick(np.int32, np.int64))

    def _apply(self, name, shape, *operands, **options):
        [y] = declare(
            name,
            self.x,
            self.indices,
            *operands,
            results=[np.zeros(shape, self.x.dtype)],
            index_vector_dim=self.vector_axis,
            **options,
        ).outputs
        y.quantization = self.x.quantization
        return y

    def gather(self):
        return self._apply(
            "STABLEHLO_GATHER",
            self.shape,
            offset_dims=self.window_axes,
            collapsed_slice_dims=self.dropped,
            start_index_map=self.indexed,
            slice_sizes=self.sizes,
        )

    def scatter(self, updates, how):
        return self._apply(
            "STABLEHLO_SCATTER",
            self.x.shape,
            updates,
            update_window_dims=self.window_axes,
            inserted_window_dims=self.dropped,
            scatter_dims_to_operand_dims=self.indexed,
            update_computation_subgraph_index=combiner(how, self.x.dtype),
        )
