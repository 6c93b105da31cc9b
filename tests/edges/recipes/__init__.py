"""How to build each op for the sweep. A recipe takes an EdgeDraw and gives the op's results."""

from tests.edges.recipes import elementwise, movement, others, placing, recurrent, signals, sums
from tests.edges.recipes.book import RECIPES

__all__ = [
    "RECIPES",
    "elementwise",
    "movement",
    "others",
    "placing",
    "recurrent",
    "signals",
    "sums",
]
