"""What happens to a photo after its balance: in the camera, the editor, the file and the preview."""

import torch
from torch import Tensor
from torch.nn.functional import pad

from uncast.core.preview import CLIPPED
from uncast.training.batch import planar
from uncast.training.simulation.camera import extremes
from uncast.training.simulation.chance import chance, field, normal, rand, rectangle, uniform

LUMA = torch.tensor([0.3, 0.59, 0.11])


def with_white_highlights(photo: Tensor, blown: Tensor) -> Tensor:
    """Highlights faded to white, and `blown` pixels bled into their neighbours as in a reduced copy.

    Cameras keep highlights white whatever the balance, so white highlights must not pass for a sign of a good one.
    """
    count, brightest = len(photo), extremes(photo)[1]
    start = uniform(count, 0.4, 0.9)
    fade = ((photo[..., 1:2] - start) / (1 - start)).clamp(0, 1) * uniform(count, -0.6, 1.4).clamp(0, 1)
    blown = (blown | (photo[..., 1:2] > uniform(count, 0.72, 1.8))).float()
    bleed = _blurred(blown) * rand(1, *blown.shape[1:]) ** 2
    white = torch.maximum(bleed * uniform(count, -1.5, 2).clamp(0), blown * chance(count, 0.6)).clamp(max=1)
    return torch.lerp(torch.lerp(photo, brightest, fade), torch.ones(1), white)


def softened(photo: Tensor, seen: Tensor) -> Tensor:
    """Blurred around its holes, as by a lens or a reduction.

    Thumbnails of sensor RGB are sharper than everyday photos. A network that could tell them apart would correct a
    real photo only as far as cameras do.
    """
    sharp = photo.sqrt()
    soft = _blurred(sharp) / (_blurred(seen) + 1e-6)
    return torch.lerp(sharp, soft, uniform(len(photo), -0.7, 1).clamp(0, 1)).square_()


def _blurred(pixels: Tensor) -> Tensor:
    """The mean of each 3x3 neighbourhood. On planes, shifted sums are several times faster than torch's pooling."""
    planes = pad(pixels.permute(0, 3, 1, 2), (1, 1, 1, 1))
    planes = planes[..., :-2] + planes[..., 1:-1] + planes[..., 2:]
    planes = planes[..., :-2, :] + planes[..., 1:-1, :] + planes[..., 2:, :]
    return planes.div_(9).permute(0, 2, 3, 1)


def framed(photo: Tensor) -> Tensor:
    """A few get a plain border or bars, as scans and letterboxed frames have, which say nothing of the light."""
    count, (height, width) = len(photo), photo.shape[1:3]
    rows = torch.linspace(-1, 1, height).abs().view(1, -1, 1, 1) > uniform(count, 0.75, 1.05)
    columns = torch.linspace(-1, 1, width).abs().view(1, 1, -1, 1) > uniform(count, 0.75, 1.05)
    colour = (uniform(count, -0.3, 1.3).clamp(0.02, 0.95) * (0.06 * normal(count, 3)).exp()).clamp(max=1)
    return torch.lerp(photo, colour, ((rows | columns) & chance(count, 0.05)).float())


def with_glare(photo: Tensor) -> Tensor:
    """A few get a blown lamp or window, or a white caption. It is white under any balance, and so is its rim."""
    count, shape = len(photo), tuple(photo.shape[1:3])
    blot = field(count, shape, 6) > uniform(count, 0.9, 1.6)
    covered = torch.where(chance(count, 0.5), blot, rectangle(count, shape, 0.03, 0.45)) & chance(count, 0.2)
    rim = _blurred(covered.float()) * uniform(count, 0, 2)
    white = uniform(count, 0.88, 1.08).clamp(max=1) * (0.01 * normal(count, 3)).exp()
    return torch.lerp(photo, white, torch.maximum(covered.float(), rim.clamp(max=1)))


def compressed(photo: Tensor) -> Tensor:
    """What is left of JPEG or video in a preview: colour that bleeds and blotches, 8-bit steps, and a noisy black."""
    count, shape = len(photo), tuple(photo.shape[1:3])
    stored = (photo + uniform(count, -0.004, 0.004)).clamp_(0, 1).sqrt_()  # Cameras differ in where they put black.
    luma = (stored * LUMA).sum(-1, keepdim=True)
    chroma = stored - luma
    chroma = torch.lerp(chroma, _blurred(chroma), uniform(count, -0.6, 1.2).clamp(0, 1))
    blotches = field(count, shape, 24, 3) * uniform(count, -0.008, 0.014).clamp(min=0)
    floor = planar(rand(1, *photo.shape[1:])) * (uniform(count, 0, 0.05) * chance(count, 0.6))
    return torch.maximum(chroma + blotches + luma, floor).clamp_(max=1).mul_(255).round_().div_(255).square_()


def tone_mapped(photo: Tensor) -> Tensor:
    """Some have their highlights lowered with their colour kept, as the preview of an HDR picture has."""
    count = len(photo)
    return photo * (1 - extremes(photo)[1].square() * uniform(count, 0, 0.3) * chance(count, 0.3))


def as_previewed(photo: Tensor, seen: Tensor) -> Tensor:
    """With glare and compression, and with holes where it is not `seen` or is clipped in every channel."""
    photo = compressed(with_glare(photo))
    return photo * (seen * (extremes(photo)[0] < CLIPPED))
