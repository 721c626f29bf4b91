"""Quality and speed measurements. docs/benchmarks.md has their commands and figures."""
