"""Make every frame fit the one stream that it is encoded into."""

from typing import Any

import av


class Fitter:
    """Scales and pads frames to `size` without squashing them, and takes the `unwanted` types of side data off."""

    def __init__(self, size: tuple[int, int], unwanted: list[str]) -> None:
        self._size, self._unwanted = size, unwanted
        self._graph: Any = None
        self._source = ""

    def __call__(self, frame: Any) -> Any:
        filters = [("sidedata", f"mode=delete:type={kind}") for kind in self._unwanted]
        if (frame.width, frame.height) != self._size:
            size = "{}:{}".format(*self._size)
            filters += [("scale", f"{size}:force_original_aspect_ratio=decrease"), ("pad", f"{size}:-1:-1")]
        if not filters:
            return frame
        source = (
            f"video_size={frame.width}x{frame.height}:pix_fmt={frame.format.name}:time_base={frame.time_base}"
            f":colorspace={frame.colorspace}:range={frame.color_range}"
        )
        if source != self._source:
            self._graph, self._source = av.filter.Graph(), source
            nodes = [self._graph.add(*step) for step in [("buffer", source), *filters, ("buffersink",)]]
            self._graph.link_nodes(*nodes).configure()
        self._graph.vpush(frame)
        return self._graph.vpull()
