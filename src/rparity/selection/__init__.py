"""Choosing among models. A choice is part of the model, and is repeated when it is assessed."""
