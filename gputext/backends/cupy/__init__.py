"""The GPU backend: CuPy, cuCIM, and the kernels in the .cu files. `probe` needs neither library."""
