"""Follows each region through the steps, for `explain=True`."""

from collections.abc import Sequence

import numpy as np

from gputext.backends.plans import CHANNELS
from gputext.backends.protocol import Backend, Labels
from gputext.found import Explanation, Stage
from gputext.methods.rules import Rule, Verdicts, on_host
from gputext.tables import Array, Table


class Trail:
    """Does nothing: the steps report to one of these unless an explanation is wanted."""

    def begin(self, backend: Backend, labels: Labels, regions: Table, planes: Table) -> None:
        """These are all the regions."""

    def judge(self, rules: Sequence[Rule]) -> None:
        """The rows now in hand were judged by these rules."""

    def pick(self, rows: Array) -> None:
        """Only these rows go on."""

    def gather(self, groups: Array) -> None:
        """Each row goes on as part of its group."""

    def explanations(self) -> list[Explanation] | None:
        return None


class RecordedTrail(Trail):
    def begin(self, backend: Backend, labels: Labels, regions: Table, planes: Table) -> None:
        self._maps = backend.download(backend.region_maps(labels))
        self._regions, self._planes = (
            Table(**{name: on_host(column) for name, column in vars(table).items()})
            for table in (regions, planes)
        )
        self._verdicts = Verdicts(len(regions))
        self._row = np.arange(len(regions))  # of each region, in the table now in hand

    def judge(self, rules: Sequence[Rule]) -> None:
        self._verdicts.record(rules, self._row)

    def pick(self, rows: Array) -> None:
        rows = on_host(rows)
        self._row = np.where(np.isin(self._row, rows), rows.searchsorted(self._row), -1)

    def gather(self, groups: Array) -> None:
        self._row = np.append(on_host(groups), -1)[self._row]

    def explanations(self) -> list[Explanation]:
        regions, planes = self._regions, self._planes
        plane = planes[regions.plane]
        box = (regions.x1 - regions.x0) * (regions.y1 - regions.y0)
        # An empty colour plane shows nothing, and a backend need not have made it.
        shown = np.union1d(np.flatnonzero(planes.channel == 0), regions.plane)
        columns = {
            "plane": shown.searchsorted(regions.plane)
            - planes.image[shown].searchsorted(plane.image),
            "layer": regions.layer - 1,
            "x0": regions.x0 << plane.level,
            "y0": regions.y0 << plane.level,
            "x1": np.minimum(regions.x1 << plane.level, plane.full_width),
            "y1": np.minimum(regions.y1 << plane.level, plane.full_height),
            "area": regions.area << 2 * plane.level,
            "erosion_resistance": regions.eroded / regions.area,
            "density": regions.area / box * (plane.width * plane.height / box),
            "verdict": self._verdicts.verdict,
            "value": self._verdicts.value,
            "limit": self._verdicts.limit,
        }
        explanations = []
        for image in range(planes.image[-1] + 1):
            first, beyond = plane.image.searchsorted([image, image + 1]).tolist()
            stages = tuple(
                Stage(
                    CHANNELS[planes.channel[index]],
                    float(1 << planes.level[index]),
                    np.maximum(self._maps[index] - first, -1),
                )
                for index in shown[planes.image[shown] == image]
            )
            own = {name: column[first:beyond].copy() for name, column in columns.items()}
            explanations.append(Explanation(own, stages))
        return explanations
