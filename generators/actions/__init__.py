"""The action-sequence Transformer: a fast element decoder, and the paper's token decoder."""
