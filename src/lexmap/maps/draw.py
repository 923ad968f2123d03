"""Drawing a map or a figure, and writing it."""

import base64
import html
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lexmap.errors import LexmapError
from lexmap.files import StrPath, writing
from lexmap.hierarchy.hierarchy import Hierarchy
from lexmap.maps.document import render_page
from lexmap.maps.options import DrawOptions
from lexmap.maps.subject import open_subject
from lexmap.maps.written import is_ours
from lexmap.model.model import Model
from lexmap.options import refuse_unknown
from lexmap.storage.output import staged

_FORMATS = {".html": "html", ".htm": "html", ".png": "png", ".svg": "svg"}
_IMAGE_TYPES = {"png": "image/png", "svg": "image/svg+xml"}


@dataclass(frozen=True)
class Drawing:
    """A page or figure, which shows itself in a notebook."""

    path: Path | None
    format: str
    content: bytes = field(repr=False)

    def _repr_html_(self) -> str:
        if self.format in _IMAGE_TYPES:
            encoded = base64.b64encode(self.content).decode()
            return f'<img alt="Map" src="data:{_IMAGE_TYPES[self.format]};base64,{encoded}">'
        return (
            '<iframe title="Map" style="width: 100%; height: 640px; border: 0" '
            'sandbox="allow-scripts allow-popups allow-popups-to-escape-sandbox" '
            f'srcdoc="{html.escape(self.content.decode())}"></iframe>'
        )


def draw_map(
    thing: StrPath | Model | Hierarchy,
    path: StrPath | None = None,
    *,
    hierarchy: StrPath | Hierarchy | None = None,
    force: bool = False,
    **options: Any,
) -> Drawing:
    """Draw a model, a hierarchy or a `build` folder as a page (.html) or a figure (.png, .svg).

    The options are those of `lexmap map`. Without a path, the drawing is only returned.
    """
    refuse_unknown(options, DrawOptions.names())
    chosen = DrawOptions.of(options)
    target = None if path is None else Path(path)
    kind = _format(target, is_figure=bool(chosen.figure or chosen.epochs))
    if target is not None and not force:
        _refuse_foreign(target)
    subject = open_subject(thing, hierarchy, chosen.vectors)
    if kind == "html":
        content = render_page(subject, chosen)
    else:
        from lexmap.maps.figures import render_figure

        content = render_figure(subject, chosen, kind)
    if target is not None:
        with staged(target, force=True) as draft, writing(draft) as stream:
            stream.write(content)
    return Drawing(target, kind, content)


def _format(target: Path | None, *, is_figure: bool) -> str:
    if target is None or target == Path("-"):
        return "png" if is_figure else "html"
    kind = _FORMATS.get(target.suffix.lower())
    if kind is None:
        raise LexmapError(f"cannot tell what to draw in {target}; end it in .html, .png or .svg")
    if kind == "html" and is_figure:
        raise LexmapError("--figure and --epochs draw a picture; end the name in .png or .svg")
    return kind


def _refuse_foreign(target: Path) -> None:
    if target.is_file() and target.stat().st_size and not is_ours(target):
        raise LexmapError(
            f"{target} exists and is not a lexmap map; add --force to replace it, "
            "or choose another -o"
        )
