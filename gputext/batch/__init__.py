"""Many images: streaming on threads or on Dask, and runs that resume."""
