"""Configures and launches Beam's local, Dask and Dataflow runners."""

DEFAULT_GPU_TYPE = "nvidia-l4"
