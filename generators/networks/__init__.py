"""The base class, layers and batch tensors that the layout networks share."""
