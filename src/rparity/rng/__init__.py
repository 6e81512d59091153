"""R's random stream, draw for draw: seeding, sampling and distributions."""

from rparity.rng.counted_from_one import refuse_counted_from_one
from rparity.rng.generator import RNG
from rparity.rng.shared import standing_in, stream

__all__ = ["RNG", "refuse_counted_from_one", "standing_in", "stream"]
