"""Sidorov: a classifier pretrained on ImageNet, with its last layer replaced by three units."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from uncast.errors import UncastError
from uncast.training.networks import pretrained
from uncast.training.networks.base import Network, Prediction, displayed, exactly, neutral_start, standardised
from uncast.training.settings import NetworkSettings

INCEPTIONS = {  # Output channels of 1x1, 3x3 reduce, 3x3, 5x5 reduce, 5x5 and pool projection (Szegedy et al. 2015).
    "3a": (64, 96, 128, 16, 32, 32),
    "3b": (128, 128, 192, 32, 96, 64),
    "4a": (192, 96, 208, 16, 48, 64),
    "4b": (160, 112, 224, 24, 64, 64),
    "4c": (128, 128, 256, 24, 64, 64),
    "4d": (112, 144, 288, 32, 64, 64),
    "4e": (256, 160, 320, 32, 128, 128),
    "5a": (256, 160, 320, 32, 128, 128),
    "5b": (384, 192, 384, 48, 128, 128),
}


class GoogLeNet(nn.Module):
    """BVLC GoogLeNet up to its pooled features. Layers carry Caffe's names."""

    num_features = 1024

    def __init__(self) -> None:
        super().__init__()
        shapes = {"conv1/7x7_s2": (3, 64, 7), "conv2/3x3_reduce": (64, 64, 1), "conv2/3x3": (64, 192, 3)}
        inputs = 192
        for block, (one, to_three, three, to_five, five, pooled) in INCEPTIONS.items():
            branches = {"1x1": (inputs, one, 1), "pool_proj": (inputs, pooled, 1)}
            branches |= {"3x3_reduce": (inputs, to_three, 1), "3x3": (to_three, three, 3)}
            branches |= {"5x5_reduce": (inputs, to_five, 1), "5x5": (to_five, five, 5)}
            shapes |= {f"inception_{block}/{name}": shape for name, shape in branches.items()}
            inputs = one + three + five + pooled
        self.layers = nn.ModuleDict(
            {name: nn.Conv2d(i, o, k, 2 if k == 7 else 1, k // 2) for name, (i, o, k) in shapes.items()}
        )

    def load(self, path: Path) -> None:
        stored = pretrained.tensors(path)
        names = {f"{layer}.{kind}": f"{layer}_{kind[0]}_0" for layer in self.layers for kind in ("weight", "bias")}
        pretrained.fill(self.layers, {name: stored[key] for name, key in names.items() if key in stored}, path)

    def forward(self, picture: Tensor) -> Tensor:
        def conv(name: str, x: Tensor) -> Tensor:
            return functional.relu(self.layers[name](x), inplace=True)

        def shrink(x: Tensor) -> Tensor:
            return functional.max_pool2d(x, 3, 2, ceil_mode=True)

        x = standardised(picture.flip(1) * 255, (104, 117, 123), (1, 1, 1))
        x = _response_norm(shrink(conv("conv1/7x7_s2", x.contiguous(memory_format=torch.channels_last))))
        x = shrink(_response_norm(conv("conv2/3x3", conv("conv2/3x3_reduce", x))))
        for block in INCEPTIONS:
            name = f"inception_{block}/"
            branches = [conv(name + "1x1", x)]
            branches += [conv(name + size, conv(f"{name}{size}_reduce", x)) for size in ("3x3", "5x5")]
            x = torch.cat([*branches, conv(name + "pool_proj", functional.max_pool2d(x, 3, 1, 1))], 1)
            x = shrink(x) if block in ("3b", "4e") else x
        return x.mean((2, 3))


def _response_norm(x: Tensor) -> Tensor:
    """Local response normalisation (size 5, alpha 1e-4, beta 0.75) as a convolution, which trains far faster."""
    channels = torch.arange(x.shape[1], device=x.device)
    neighbours = ((channels[:, None] - channels).abs() <= 2).to(x.dtype)[..., None, None] * (1e-4 / 5)
    root = (functional.conv2d(x * x, neighbours) + 1).rsqrt()
    return x * root * root.sqrt()


class Regressor(Network):
    """GoogLeNet, or the timm model named `backbone`. `weights` is None when they are about to be overwritten."""

    def __init__(self, backbone: str, weights: str | None) -> None:
        super().__init__()
        self.body: nn.Module
        self.statistics = (0.0,) * 3, (1.0,) * 3
        if backbone:
            self.body, self.statistics = pretrained.timm_model(backbone, weights)
        else:
            self.body = GoogLeNet()
            if weights == "":
                raise UncastError(
                    "googlenet starts from ImageNet weights: download googlenet-12.onnx from the ONNX model zoo "
                    "and pass it as --weights"
                )
            if weights:
                self.body.load(Path(weights))
        features = getattr(self.body, "head_hidden_size", None) or self.body.num_features
        self.head = nn.Sequential(nn.Dropout(0.4), neutral_start(nn.Linear(features, 3)))

    def forward(self, pixels: Tensor) -> Prediction:
        features = self.body(standardised(displayed(pixels), *self.statistics))
        return Prediction(exactly(self.head, features)[:, None, None])


def build(settings: NetworkSettings, finished: bool, weights: str | None) -> Network:
    return Regressor(settings.backbone, weights)
