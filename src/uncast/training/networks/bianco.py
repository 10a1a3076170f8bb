"""The patch CNN of Bianco, Cusano and Schettini 2015: a light from each 32x32 patch, pooled by the median."""

from torch import Tensor, nn
from torch.nn import functional

from uncast.training.networks.base import Network, Prediction, exactly, neutral_start
from uncast.training.settings import NetworkSettings

PATCH = 32


class PatchCNN(Network):
    def __init__(self) -> None:
        super().__init__()
        self.body = nn.Sequential(nn.Conv2d(3, 240, 1), nn.MaxPool2d(8), nn.Conv2d(240, 40, 4, 4), nn.ReLU())
        self.head = neutral_start(nn.Conv2d(40, 3, 1))

    def forward(self, pixels: Tensor) -> Prediction:
        height, width = (side // PATCH * PATCH for side in pixels.shape[1:3])
        picture = pixels[:, :height, :width].permute(0, 3, 1, 2)
        peaks = functional.max_pool2d(picture, PATCH).amax(1, keepdim=True) + 1e-12
        stretched = picture / functional.interpolate(peaks, scale_factor=PATCH)
        patches = exactly(self.head, self.body(stretched)).permute(0, 2, 3, 1)
        ranked = patches.flatten(1, 2).sort(1).values
        return Prediction(ranked[:, None, None, ranked.shape[1] // 2], [(1.0, patches)])


def build(settings: NetworkSettings, finished: bool, weights: str | None) -> Network:
    return PatchCNN()
