"""Functions of a fit: tests of terms, intervals, diagnostics and robust errors."""
