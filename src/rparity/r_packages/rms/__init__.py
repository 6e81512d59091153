"""R's rms package: the optimism-corrected table and the calibration curve of a regression."""

from rparity.r_packages.rms.calibration import Calibration, calibrate
from rparity.r_packages.rms.validation import Validation, validate

__all__ = ["Calibration", "Validation", "calibrate", "validate"]
