"""The functions and Beam transforms that implement the commands."""
