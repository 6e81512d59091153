"""The pictures behind each `.plot()`. They take plain arrays, and return the matplotlib axes."""
