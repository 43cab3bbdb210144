"""Training: from a corpus's layouts to a calibrated network that does not copy them."""

from generators.learn.recipe import Recipe
from generators.learn.session import TrainingSession

__all__ = ["Recipe", "TrainingSession"]
