"""A page that shows a shoot before and after, by scene, with what most needs a look first."""

import base64
import io
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from html import escape
from importlib import resources
from pathlib import Path

import PIL.Image

from uncast import api
from uncast.core.edit import Edit
from uncast.core.illuminant import Illuminant
from uncast.core.image import Image
from uncast.errors import UncastError, UsageError, naming
from uncast.io import atomic
from uncast.shoot import looks, pictures, scenes, urls
from uncast.shoot.opening import open_photo
from uncast.shoot.options import Listener
from uncast.shoot.places import check_replaceable, is_clip, locate, suffix
from uncast.shoot.plan import Plan
from uncast.shoot.pool import Pool
from uncast.shoot.survey import Survey

_MARK = '<meta name="generator" content="uncast review">'
_SIDE, _SIDE_FOR_MANY, _MANY = 400, 200, 1000
_UNSURE = 0.5
_UNSEEN = 0.05
"""A move, in CIEDE2000, that rounds to none."""


@dataclass(frozen=True)
class Card:
    look: looks.Look
    light: Illuminant
    move: float
    before: bytes
    after: bytes
    size: tuple[int, int]
    name: str = ""

    @property
    def concern(self) -> float:
        """Doubt counts even for a photo that does not move, and at worst doubles the weight of one that does."""
        confidence = 1 if self.light.confidence is None or self.look.swatch.is_grey else self.light.confidence
        return (1 + self.move) * (2 - confidence)


def check_target(address: str) -> None:
    if suffix(address) not in (".html", ".htm"):
        raise UsageError(f"{locate(address)}: --report takes a name ending in .html")
    check_replaceable(locate(address), _is_review, "a review that uncast wrote")


def _is_review(path: Path) -> bool:
    with path.open("rb") as file:
        return _MARK.encode() in file.read(1024)


def write(address: str, plan: Plan, places: Mapping[str, str], pool: Pool, listener: Listener) -> None:
    """`places` is `Found.files`, whose names the page shows. Clips and files that failed are listed at its end."""
    photos = {source: edit for source, edit in plan.batch.items() if not is_clip(source)}
    missing = [f"{places[source]}: clips are not shown" for source in plan.batch if source not in photos]
    work = partial(_card_for, _SIDE if len(photos) <= _MANY else _SIDE_FOR_MANY, not plan.scenes)
    tasks = (Survey(locate(source), edit) for source, edit in photos.items())
    cards = {}
    for done, (task, card) in enumerate(pool.map(work, tasks, ordered=True), 1):
        listener.progress("reviewing", done, len(photos))
        if isinstance(card, UncastError):
            missing.append(urls.redacted(str(card)))
        else:
            cards[task.source.address] = replace(card, name=places[task.source.address])
    numbers = plan.scenes or dict(zip(cards, scenes.group([card.look for card in cards.values()]), strict=True))
    by_scene = defaultdict(list)
    for source, card in sorted(cards.items(), key=lambda entry: -entry[1].concern):
        by_scene[numbers.get(source, 0)].append(card)
    target = locate(address)
    with naming(target), target.writing() as path:
        with atomic.replacing(path, like=_most_private(cards)) as file:
            file.writelines(part.encode(errors="backslashreplace") for part in _page(by_scene, missing))
        path.touch()  # It took that photo's time along with its privacy.
    listener.say(f"wrote {target}")


def _most_private(sources: Mapping[str, Card]) -> Path | None:
    """The page shows the photos, so it is no more readable than they are."""
    paths = [Path(source) for source in sources if not urls.is_url(source)]
    return min(paths, key=lambda path: path.stat().st_mode & 0o044, default=None)


def _card_for(side: int, compared: bool, task: Survey) -> Card:
    with naming(task.source), task.source.fetched() as path:
        image, edit = open_photo(path, task.edit), task.edit
        light = api.find_light(image, edit)
        own = api.find_light(image, Edit()) if compared and edit.gives_light else light
        look, small = looks.look(image, own.pooled(), compared), pictures.reduced(image, side)
        before, after = _shown(pictures.as_taken(small)), _shown(api.correct_image(small, edit, light))
        return Card(look, light.pooled(), looks.move(look, light, edit), _jpeg(before), _jpeg(after), before.size)


def _shown(image: Image) -> PIL.Image.Image:
    return PIL.Image.fromarray(pictures.as_codes(pictures.linear_srgb(image)))


def _jpeg(picture: PIL.Image.Image) -> bytes:
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=80)
    return file.getvalue()


def _page(by_scene: Mapping[int, Sequence[Card]], missing: Sequence[str]) -> Iterator[str]:
    moves = [card.move for cards in by_scene.values() for card in cards]
    changed = sum(move >= _UNSEEN for move in moves)
    style = resources.files("uncast.shoot").joinpath("review.css").read_text("utf-8")
    yield f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
{_MARK}
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>uncast review</title>
<style>{style}</style>
<h1>Photos: {len(moves)} · changed: {changed} · left alone: {len(moves) - changed} · scenes: {len(by_scene)}</h1>
<p>Before is on the left. The largest and least sure changes come first.
A move is in ΔE2000: under 1 is hard to see.</p>
<main>
"""
    for number, cards in by_scene.items():
        yield f"<section>\n<h2>Scene {number}</h2>\n"
        yield from map(_figure, cards)
        yield "</section>\n"
    yield "</main>\n"
    if missing:
        yield "<h2>Not shown</h2>\n<ul>\n" + "".join(f"<li>{escape(line)}</li>\n" for line in missing) + "</ul>\n"
    yield "</html>\n"


def _figure(card: Card) -> str:
    (width, height), figures = card.size, card.light.summary()
    images = "".join(
        f'<img alt="{label}" width="{width}" height="{height}" loading="lazy" '
        f'src="data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}">'
        for label, jpeg in (("before", card.before), ("after", card.after))
    )
    facts = [f"moves {card.move:.1f}" if card.move >= _UNSEEN else "left alone"]
    if figures["kelvin"] is not None:
        facts.append(f"{figures['kelvin']} K, tint {figures['tint']:+.0f}")
    if figures["confidence"] is not None:
        sure = f"confidence {figures['confidence']:.2f}"
        facts.append(f"<mark>{sure}</mark>" if figures["confidence"] < _UNSURE else sure)
    return f"<figure>{images}<figcaption><b>{escape(card.name)}</b> {' · '.join(facts)}</figcaption></figure>\n"
