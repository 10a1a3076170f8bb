"""SqueezeNet-FC4 (Hu, Wang and Lin 2017). MEM CNN (Hemrit and Meehan) is the same network without the pooling."""

from pathlib import Path

from torch import Tensor, nn

from uncast.errors import naming
from uncast.training.networks import pretrained
from uncast.training.networks.base import Network, Prediction, displayed, exactly, neutral_start, standardised
from uncast.training.settings import NetworkSettings


class FC4(Network):
    """`weights` is a file, empty for torchvision's download, or None when they are about to be overwritten."""

    def __init__(self, weights: str | None, pooled: bool) -> None:
        from torchvision.models import squeezenet1_1

        super().__init__()
        self.pooled = pooled
        with naming("SqueezeNet", "torchvision could not fetch its weights; pass a copy as --weights"):
            self.features = squeezenet1_1(weights="IMAGENET1K_V1" if weights == "" else None).features[:12]
        if weights:
            stored = pretrained.tensors(Path(weights))
            pretrained.fill(self.features, {k.removeprefix("features."): v for k, v in stored.items()}, weights)
        # Padding 2 before and 3 after gives the second paper's 6x10 map from 216x325.
        conv6 = nn.MaxPool2d(3, 2, ceil_mode=True), nn.ZeroPad2d((2, 3, 2, 3)), nn.Conv2d(512, 64, 6), nn.ReLU()
        self.head = nn.Sequential(nn.Sequential(*conv6, nn.Dropout(0.5)), neutral_start(nn.Conv2d(64, 3, 1)))

    def forward(self, pixels: Tensor) -> Prediction:
        conv6, conv7 = self.head.children()
        picture = standardised(displayed(pixels), (0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
        cells = exactly(conv7, conv6(self.features(picture))).permute(0, 2, 3, 1)
        if not self.pooled:
            return Prediction(cells)
        lengths = cells.norm(dim=-1)  # Summing the cells weights each by its length, which is its confidence.
        return Prediction(cells.mean((1, 2), keepdim=True), attention=lengths / lengths.sum((1, 2), keepdim=True))


def pooled(settings: NetworkSettings, finished: bool, weights: str | None) -> Network:
    return FC4(weights, pooled=True)


def unpooled(settings: NetworkSettings, finished: bool, weights: str | None) -> Network:
    return FC4(weights, pooled=False)
