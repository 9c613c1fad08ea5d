"""What `leafgauge.measure` returns."""

import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from PIL import Image

from leafgauge.core.classes import Classes
from leafgauge.core.errors import LeafgaugeError
from leafgauge.core.number_maps import LEAF_MASKS
from leafgauge.measuring.masks import Masks
from leafgauge.measuring.rows import LeafRow, LesionRow, Measurement, PhotoRow
from leafgauge.photos.source import PhotoSource
from leafgauge.reports.figures import data_url
from leafgauge.reports.overview import Overview, brief_leaves
from leafgauge.reports.pages import environment
from leafgauge.results.folder import MASKS, ResultsFolder
from leafgauge.results.journal import photo_row
from leafgauge.results.overlays import draw_overlay
from leafgauge.results.pictures import overlay_jpeg, read_masks
from leafgauge.results.tables import ROW_TYPES, Table

if TYPE_CHECKING:
    import pandas as pd

_SHOWN_IN_NOTEBOOK = 12


class Results:
    """What `measure` returns: a row for each photo, and the leaves, lesions and pictures behind it.

    Index it by a photo's position or name, or loop over it. If there is a results folder, only the photos'
    rows are held in memory, and the rest is read from the folder on request.

    Attributes:
        classes: The model's classes. `classes.names` has the name of each value in a mask.
        out: The results folder, or None if nothing was written.
        notes: Sentences on what the run kept or dropped of the folder's earlier content.

    Example:
        >>> results = measure("photos")
        >>> results[0].severity_pct, results["plot1/a.jpg"].grade
    """

    def __init__(self, sources: Sequence[PhotoSource], classes: Classes, out: Path | None) -> None:
        self.classes = classes
        self.out = out
        self.overview = Overview(classes)
        # The notes say what the run kept or dropped of the folder's earlier content.
        self.notes: list[str] = []
        self._sources = sources
        self._folder = ResultsFolder(out.absolute()) if out else None
        self._measured: list[tuple[Measurement, Mapping[str, bytes]]] = []
        self._packed_rows = b""

    def add_photo(self, measured: Measurement, pictures: Mapping[str, bytes]) -> None:
        """A run without a folder adds each photo, in the order of the sources."""
        self._measured.append((measured, pictures))
        self.overview.add(measured.photo, brief_leaves(measured))

    def set_rows(self, rows: Iterable[bytes], overview: Overview, notes: Iterable[str]) -> None:
        """A run with a folder gives the journal's rows. They stay compressed until they are asked for."""
        packer = zlib.compressobj(1)
        self._packed_rows = b"".join(filter(None, (packer.compress(row + b"\n") for row in rows)))
        self._packed_rows += packer.flush()
        self.overview = overview
        self.notes += notes

    @cached_property
    def photos(self) -> list[PhotoRow]:
        """The rows of `photos.csv`, as dataclasses."""
        if self._folder is None:
            return [measured.photo for measured, _ in self._measured]
        return [photo_row(row) for row in zlib.decompress(self._packed_rows).splitlines()]

    def __len__(self) -> int:
        return self.overview.statuses.total()

    def __iter__(self) -> Iterator[PhotoRow]:
        return iter(self.photos)

    def __getitem__(self, photo: int | str) -> PhotoRow:
        return self.photos[self._position(photo)]

    @property
    def leaves(self) -> list[LeafRow]:
        """The rows of `leaves.csv`, as dataclasses."""
        return list(self._rows("leaves"))

    @property
    def lesions(self) -> list[LesionRow]:
        """The rows of `lesions.csv`, as dataclasses."""
        return list(self._rows("lesions"))

    def to_pandas(self, table: Literal["photos", "leaves", "lesions"] = "photos") -> "pd.DataFrame":
        """Return one of the three tables as a data frame.

        Args:
            table: `photos`, `leaves` or `lesions`.

        Returns:
            The table, with the columns of the CSV file of that name.

        Example:
            >>> results.to_pandas("leaves").groupby("photo").severity_pct.mean()
        """
        if table not in ROW_TYPES:
            raise LeafgaugeError(f"There is no table {table!r}. Choose from {', '.join(ROW_TYPES)}.")
        return Table(table, self.classes).frame(self._rows(table))

    def mask(self, photo: int | str = 0) -> np.ndarray:
        """Return the class of each pixel, as it was counted.

        Args:
            photo: The photo's position or name.

        Returns:
            An (H, W) uint8 array of indices into `classes.names`.

        Example:
            >>> lesions = results.mask("a.jpg") >= results.classes.first_disease
        """
        return self._masks(photo).class_map

    def leaf_mask(self, photo: int | str = 0) -> np.ndarray:
        """Return the leaf that each pixel belongs to.

        Args:
            photo: The photo's position or name.

        Returns:
            An (H, W) uint16 array of the leaves' numbers in `leaves`, with 0 where there is no leaf.

        Example:
            >>> second_leaf = results.leaf_mask(0) == 2
        """
        masks = self._masks(photo)
        return masks.numbers() if self.classes.has_leaf else np.zeros(masks.class_map.shape, np.uint16)

    def overlay(self, photo: int | str = 0) -> Image.Image:
        """Draw the outlines on a photo, which is read again for this.

        Args:
            photo: The photo's position or name.

        Returns:
            A PIL image, which a notebook displays.

        Example:
            >>> results.overlay(0).save("first.jpg")
        """
        return Image.fromarray(self._drawn(photo))

    def summary(self) -> list[str]:
        """Return the summary that the command prints, line by line."""
        return [*self.overview.lines(), *self.notes]

    def __repr__(self) -> str:
        return "\n".join(self.summary())

    def _repr_html_(self) -> str:
        shown = []
        for position, row in enumerate(self.photos[:_SHOWN_IN_NOTEBOOK]):
            url = ""
            with suppress(LeafgaugeError, OSError):  # The photo failed, or has been moved since.
                url = data_url(overlay_jpeg(self._drawn(position, long_side=480)), "jpeg")
            shown.append((row, url))
        page = environment().get_template("notebook.html")
        return page.render(lines=self.summary(), shown=shown, more=len(self) - len(shown))

    def _masks(self, photo: int | str) -> Masks:
        row = self[photo]
        if row.status == "error":
            raise LeafgaugeError(f"{row.photo} was not measured. {row.message}")
        if self._folder:
            return self._folder.read_masks(row.photo)
        _, pictures = self._measured[self._position(photo)]
        return read_masks(pictures[MASKS], pictures.get(LEAF_MASKS))

    def _drawn(self, photo: int | str, long_side: int | None = None) -> np.ndarray:
        masks = self._masks(photo)
        name = self[photo].photo
        if name not in self._source_of:
            raise LeafgaugeError(f"{name} is missing, so its overlay can't be drawn again.")
        pixels = self._source_of[name].read()
        return draw_overlay(
            pixels, masks.class_map, self.classes, leaf_map=masks.leaf_map, long_side=long_side
        )

    @cached_property
    def _source_of(self) -> dict[str, PhotoSource]:
        return {source.name: source for source in self._sources}

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {row.photo: index for index, row in enumerate(self.photos)}

    def _position(self, photo: int | str) -> int:
        return self._positions[photo] if isinstance(photo, str) else photo

    def _rows(self, table: str) -> Iterator[Any]:
        if table == "photos":
            return iter(self.photos)
        if self._folder:
            return Table(table, self.classes).read(self._folder.table_path(table))
        return (row for measured, _ in self._measured for row in getattr(measured, table))
