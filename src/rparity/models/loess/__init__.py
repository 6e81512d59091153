"""Local regression with the numbers of R's `loess`."""

from rparity.models.loess.fitting import loess
from rparity.models.loess.results import LoessFit

__all__ = ["LoessFit", "loess"]
