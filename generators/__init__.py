"""The layout generators: training and sampling. `config` and `request` can be imported without torch."""
