"""The region detector: its network, training data, training loop and inference."""
