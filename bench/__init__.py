"""Benchmarks, and the drawn images that they use. Run each as `python -m bench.NAME`."""
