import torch

from generators.networks.layers import OffsetLogits


def test_offset_logits_of_all_bins_equal_those_of_single_values():
    torch.manual_seed(0)
    layer = OffsetLogits(width=8, landmark_count=3, bins=64)
    torch.nn.init.normal_(layer.weights.weight)
    state = torch.randn(40, 8)
    landmarks = torch.randint(-70, 70, (40, 3))
    expected = layer(state, landmarks, torch.arange(64)[None])
    torch.testing.assert_close(layer(state, landmarks), expected, atol=1e-4, rtol=0)
