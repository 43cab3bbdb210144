"""Chart data, with titles, axes and legends from the document's domain."""

import math
from random import Random

from render.content.data_files import read_data_file
from render.content.document_facts import DocumentFacts
from render.content.records import ChartContent, ChartType, Series
from render.content.weighted_choice import sample_weighted_key
from render.content.wording import LabelList, Wording, split_unit

_BOX_Z_SCORES = (-1.8, -0.6, 0.0, 0.6, 2.0)
_HISTOGRAM_Z_LIMIT = 2.5


class _ChartSampler:
    def __init__(self, facts: DocumentFacts, wording: Wording, rng: Random) -> None:
        self._facts = facts
        self._wording = wording
        self._rng = rng
        self._subjects = read_data_file("charts")["domains"][facts.domain]
        self._variable, self._other_variable = rng.sample(wording.get_variables(facts.domain), 2)
        self._variable_name = split_unit(self._variable.label)[0]

    def _sample_groups(self, max_count: int) -> LabelList:
        heading, entries = self._wording.get_list(self._rng.choice(self._subjects["groups"]))
        return LabelList(heading, entries[: self._rng.randint(min(3, max_count), max_count)])

    def _list_years(self, count: int) -> tuple[str, ...]:
        return tuple(str(self._facts.year_end.year - offset) for offset in reversed(range(count)))

    def _sample_trend(self, start: float, step: float, count: int) -> tuple[float, ...]:
        drift = self._rng.uniform(-0.3, 0.8)
        values = [start]
        for _ in range(count - 1):
            values.append(abs(values[-1] + step * self._rng.gauss(drift, 0.6)))
        return tuple(values)

    def _format_group_title(self, heading: str) -> str:
        return self._wording.get_primary_label("by_category", measure=self._variable_name, category=heading)

    def _sample_parts(self, max_count: int) -> tuple[str, tuple[str, ...]]:
        """Return the title and the parts of the domain's additive quantity."""
        name = self._rng.choice(self._subjects["parts"])
        parts = self._wording.get_list(name).entries[: self._rng.randint(3, max_count)]
        return self._wording.format_breakdown_title(self._subjects["total"], name), parts

    def sample_bar(self) -> ChartContent:
        heading, groups = self._sample_groups(6)
        variable = self._variable
        series = tuple(
            Series(year, tuple(variable.mean + variable.deviation * self._rng.uniform(-2, 2) for _ in groups))
            for year in self._list_years(self._rng.randint(1, 3))
        )
        return ChartContent("bar", self._format_group_title(heading), groups, (), series, heading, variable.label)

    def sample_line(self) -> ChartContent:
        heading, groups = self._sample_groups(self._rng.randint(2, 4))
        years = self._list_years(self._rng.randint(5, 12))
        label, mean, deviation, _ = self._variable
        series = tuple(
            Series(group, self._sample_trend(mean + deviation * self._rng.uniform(-1, 1), deviation / 4, len(years)))
            for group in groups
        )
        title = self._format_group_title(heading)
        return ChartContent("line", title, years, (), series, self._wording.get_label("year"), label)

    def sample_stacked(self) -> ChartContent:
        title, parts = self._sample_parts(4)
        years = self._list_years(self._rng.randint(4, 7))
        starts = [self._rng.uniform(40, 300) for _ in parts]
        series = tuple(
            Series(part, self._sample_trend(start, start / 8, len(years)))
            for part, start in zip(parts, starts, strict=True)
        )
        y_title = self._wording.get_term(f"tables.{self._subjects['total']}")
        if "unit" in self._subjects:
            y_title += f" ({self._wording.get_primary_label(self._subjects['unit'])})"
        return ChartContent("stacked", title, years, (), series, self._wording.get_label("year"), y_title)

    def sample_pie(self) -> ChartContent:
        title, parts = self._sample_parts(6)
        weights = sorted((self._rng.uniform(1, 6) for _ in parts), reverse=True)
        percentages = [round(100 * weight / sum(weights)) for weight in weights]
        percentages[0] += 100 - sum(percentages)
        return ChartContent("pie", title, parts, (), (Series(str(self._facts.year_end.year), tuple(percentages)),))

    def sample_scatter(self) -> ChartContent:
        rng, y_variable, x_variable = self._rng, self._variable, self._other_variable
        z_scores = [rng.triangular(-2.4, 2.4) for _ in range(rng.randint(20, 60))]
        series = []
        for group in self._sample_groups(rng.randint(1, 2)).entries:
            slope = rng.uniform(-0.4, 0.8)
            offsets = (slope * z_score + rng.triangular(-1, 1) for z_score in z_scores)
            series.append(Series(group, tuple(y_variable.mean + y_variable.deviation * offset for offset in offsets)))
        x_values = tuple(x_variable.mean + x_variable.deviation * z_score for z_score in z_scores)
        title = self._wording.get_primary_label(
            "versus", measure=self._variable_name, other=split_unit(x_variable.label)[0]
        )
        return ChartContent("scatter", title, (), x_values, tuple(series), x_variable.label, y_variable.label)

    def sample_histogram(self) -> ChartContent:
        label, mean, deviation, _ = self._variable
        bin_count = self._rng.randint(8, 18)
        z_edges = [_HISTOGRAM_Z_LIMIT * (2 * index / bin_count - 1) for index in range(bin_count + 1)]
        peak = self._rng.uniform(20, 200)
        counts = tuple(round(peak * math.exp(-(z**2) / 2) * self._rng.uniform(0.8, 1.2)) for z in z_edges[1:])
        edges = tuple(mean + deviation * z for z in z_edges)
        frequency = self._wording.get_label("frequency")
        title = self._wording.get_primary_label("distribution", measure=self._variable_name)
        return ChartContent("histogram", title, (), edges, (Series(frequency, counts),), label, frequency)

    def sample_box(self) -> ChartContent:
        heading, groups = self._sample_groups(5)
        label, mean, deviation, _ = self._variable
        series = []
        for group in groups:
            centre = mean + deviation * self._rng.uniform(-0.7, 0.7)
            quantiles = (centre + deviation * z_score * self._rng.uniform(0.6, 1.1) for z_score in _BOX_Z_SCORES)
            series.append(Series(group, tuple(quantiles)))
        return ChartContent("box", self._format_group_title(heading), groups, (), tuple(series), heading, label)


def sample_chart(
    facts: DocumentFacts, wording: Wording, kind: str, rng: Random, chart_type: ChartType | None = None
) -> ChartContent:
    """Sample a chart of `chart_type`, or of a type that suits documents of `kind`."""
    weights = read_data_file("charts")["type_weights"]["article" if kind == "article" else "report"]
    type_name = chart_type or sample_weighted_key(weights, rng)
    return getattr(_ChartSampler(facts, wording, rng), f"sample_{type_name}")()
