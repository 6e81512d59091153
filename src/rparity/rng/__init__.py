"""R's random stream, draw for draw: seeding, sampling and distributions."""

from rparity.rng.generator import RNG
from rparity.rng.shared import standing_in, stream

__all__ = ["RNG", "standing_in", "stream"]
