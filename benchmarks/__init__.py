"""Run each with `python -m benchmarks.NAME DATA`. docs/benchmarks.md describes DATA."""
