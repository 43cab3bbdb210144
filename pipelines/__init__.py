"""The commands: the only package that handles Beam, flags or paths. `pipelines.stages` is their Python API."""

__version__ = "0.7.0"
