"""R's random stream, draw for draw: seeding, sampling and distributions."""

from rparity.rng.counted_from_one import refuse_counted_from_one
from rparity.rng.generator import RNG
from rparity.rng.shared import drawn_seed, standing_in, stream

__all__ = ["RNG", "drawn_seed", "refuse_counted_from_one", "standing_in", "stream"]
