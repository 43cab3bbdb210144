"""The detector network: a MobileNetV4 backbone, a Transformer over its coarsest features, and a dense head."""

from typing import NamedTuple, cast

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision.ops import Conv2dNormActivation

from pipelines.downstream.detection.config import BACKBONE, CLASS_GROUPS, CLASSES, DEFAULT_INPUT_SIZE, InputSize
from pipelines.downstream.detection.decoding import Detections, select_detections
from pipelines.downstream.detection.edge_refiner import EDGE_CHANNELS, EdgeRefiner

OUTPUT_STRIDE = 8  # input pixels between neighbouring predictions
_CONTEXT_STRIDE = 32
_CONTEXT_CHANNELS = 192
_CONTEXT_LAYER_COUNT = 3
_CONTEXT_HEAD_COUNT = 6
_BACKBONE_CHANNELS = (32, 64, 96, 128)  # at strides 4, 8, 16 and 32
_NECK_CHANNELS = (96, 64)  # at strides 16 and 8
_PIXEL_MEAN, _PIXEL_STD = 200.0, 64.0
_INITIAL_CLASS_LOGIT = -4.0
_DISTANCE_UNIT = 32.0  # pixels from a location to a box edge at an output of 0
_MAX_LOG_DISTANCE = 3.2
_CENTRE_SHIFT_UNIT = 8.0  # pixels; lets a box that is thinner than OUTPUT_STRIDE lie beside its location


class DenseOutput(NamedTuple):
    """The network's predictions for a batch of pages, before detections are selected.

    Attributes:
        class_logits: [pages, classes, rows, columns].
        boxes: [pages, class groups, rows * columns, 4] in input pixels.
        edge_features: [pages, EDGE_CHANNELS, input height / 4, input width / 4].
        sideways_logits: [pages] for the page lying a quarter turn from upright, either way.
    """

    class_logits: Tensor
    boxes: Tensor
    edge_features: Tensor
    sideways_logits: Tensor


class DetectorNetwork(nn.Module):
    """A table's extent depends on the whole page, so attention provides context that convolutions cannot reach."""

    locations: Tensor

    def __init__(self, input_size: InputSize = DEFAULT_INPUT_SIZE) -> None:
        super().__init__()
        self.input_size = input_size
        backbone = create_backbone()
        self.stem = nn.Sequential(backbone.conv_stem, backbone.bn1)
        self.stages = nn.ModuleList(backbone.blocks[: len(_BACKBONE_CHANNELS)])
        self.context_projection = _build_convolution(_BACKBONE_CHANNELS[3], _CONTEXT_CHANNELS, 1)
        self.position_embedding = nn.Parameter(_build_position_embedding(input_size))
        self.context = nn.Sequential(*(_build_attention_layer() for _ in range(_CONTEXT_LAYER_COUNT)))
        self.context_norm = nn.LayerNorm(_CONTEXT_CHANNELS)
        self.merge_16 = _MergeBlock(_CONTEXT_CHANNELS, _BACKBONE_CHANNELS[2], _NECK_CHANNELS[0], layer_count=2)
        self.merge_8 = _MergeBlock(_NECK_CHANNELS[0], _BACKBONE_CHANNELS[1], _NECK_CHANNELS[1], layer_count=2)
        self.merge_4 = _MergeBlock(_NECK_CHANNELS[1], _BACKBONE_CHANNELS[0], EDGE_CHANNELS, layer_count=1)
        self.class_head = nn.Linear(_NECK_CHANNELS[1], len(CLASSES))
        self.box_head = nn.Linear(_NECK_CHANNELS[1], 6 * len(CLASS_GROUPS))
        self.sideways_head = nn.Linear(_CONTEXT_CHANNELS, 1)
        self.edge_refiner = EdgeRefiner()
        nn.init.constant_(self.class_head.bias, _INITIAL_CLASS_LOGIT)
        nn.init.zeros_(self.box_head.weight)
        self.register_buffer("locations", _build_locations(input_size), persistent=False)

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Detect regions in [pages, height, width] grey bytes. This is the graph that ONNX export writes.

        Returns:
            The fields of `Detections`, then the [pages] probability that the page is sideways.
        """
        output = self.predict_dense(pixels)
        detections = select_detections(output.class_logits, output.boxes)
        boxes = self.edge_refiner.refine_boxes(output.edge_features, detections.boxes)
        return *Detections(boxes, detections.scores, detections.classes), output.sideways_logits.sigmoid()

    def compute_pyramid(self, pixels: Tensor) -> list[Tensor]:
        """Return the backbone's features at strides 4 to 32, for [pages, height, width] grey bytes."""
        features = self.stem((pixels[:, None].float() - _PIXEL_MEAN) / _PIXEL_STD)
        pyramid = []
        for stage in self.stages:
            features = stage(features)
            pyramid.append(features)
        return pyramid

    def predict_dense(self, pixels: Tensor) -> DenseOutput:
        """Run the backbone, neck and heads on [pages, height, width] grey bytes."""
        pyramid = self.compute_pyramid(pixels)
        coarse = self.context_projection(pyramid[-1])
        tokens = coarse.flatten(2).transpose(1, 2) + self.position_embedding
        tokens = self.context_norm(self.context(tokens))
        context = tokens.transpose(1, 2).unflatten(2, coarse.shape[2:])
        stride_8 = self.merge_8(self.merge_16(context, pyramid[2]), pyramid[1])
        edge_features = self.merge_4(stride_8, pyramid[0])
        with torch.autocast(pixels.device.type, enabled=False):  # bfloat16 cannot resolve one pixel of a page
            head_input = stride_8.permute(0, 2, 3, 1).float()
            class_logits = self.class_head(head_input).permute(0, 3, 1, 2)
            boxes = self._decode_boxes(self.box_head(head_input))
            return DenseOutput(class_logits, boxes, edge_features, self.sideways_head(tokens.float().mean(1))[:, 0])

    def load_backbone(self, weights: dict[str, Tensor]) -> None:
        """Copy the weights of timm's three-channel BACKBONE. Raise RuntimeError or KeyError if they do not match."""
        backbone = create_backbone()
        grey_stem = {"conv_stem.weight": weights["conv_stem.weight"].sum(1, keepdim=True)}
        backbone.load_state_dict(weights | grey_stem)
        self.stem.load_state_dict(nn.Sequential(backbone.conv_stem, backbone.bn1).state_dict())
        self.stages.load_state_dict(backbone.blocks[: len(self.stages)].state_dict())

    def _decode_boxes(self, outputs: Tensor) -> Tensor:
        """Convert [pages, rows, columns, 6 * groups] head outputs to [pages, groups, locations, 4] boxes."""
        outputs = outputs.flatten(1, 2).unflatten(2, (len(CLASS_GROUPS), 6)).transpose(1, 2)
        distances = _DISTANCE_UNIT * outputs[..., :4].clamp(max=_MAX_LOG_DISTANCE).exp()
        centres = self.locations + _CENTRE_SHIFT_UNIT * outputs[..., 4:].tanh()
        return torch.cat([centres - distances[..., :2], centres + distances[..., 2:]], -1)


class _MergeBlock(nn.Module):
    """Add upsampled coarse features to features of twice the resolution, then apply separable convolutions."""

    def __init__(self, coarse_channels: int, fine_channels: int, channels: int, layer_count: int) -> None:
        super().__init__()
        self.coarse = _build_convolution(coarse_channels, channels, 1, activation=None)
        self.fine = _build_convolution(fine_channels, channels, 1, activation=None)
        self.layers = nn.ModuleList(
            nn.Sequential(
                _build_convolution(channels, channels, 5, groups=channels, activation=None),
                _build_convolution(channels, channels, 1),
            )
            for _ in range(layer_count)
        )

    def forward(self, coarse: Tensor, fine: Tensor) -> Tensor:
        features = self.fine(fine) + functional.interpolate(self.coarse(coarse), scale_factor=2)
        for layer in self.layers:
            features = features + layer(features)
        return features


def create_backbone() -> timm.models.MobileNetV3:
    """Return BACKBONE for grey images, with random weights."""
    return cast(timm.models.MobileNetV3, timm.create_model(BACKBONE, in_chans=1))


def _build_convolution(
    in_channels: int, out_channels: int, kernel_size: int, groups: int = 1, activation: type[nn.Module] | None = nn.ReLU
) -> nn.Module:
    return Conv2dNormActivation(in_channels, out_channels, kernel_size, groups=groups, activation_layer=activation)


def _build_attention_layer() -> nn.Module:
    return timm.models.vision_transformer.Block(_CONTEXT_CHANNELS, _CONTEXT_HEAD_COUNT, mlp_ratio=3, qkv_bias=True)


def _build_position_embedding(input_size: InputSize) -> Tensor:
    """Return the [tokens, channels] initial value of the learned position embedding."""
    grid = [side // _CONTEXT_STRIDE for side in reversed(input_size)]
    return timm.layers.build_sincos2d_pos_embed(grid, _CONTEXT_CHANNELS, temperature=100.0)


def _build_locations(input_size: InputSize) -> Tensor:
    """Return the [rows * columns, 2] (x, y) input pixel at the centre of each output location."""
    xs, ys = (torch.arange(OUTPUT_STRIDE / 2, side, OUTPUT_STRIDE) for side in input_size)
    return torch.cartesian_prod(ys, xs).flip(1)
