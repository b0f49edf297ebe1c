"""The figures as the Markdown tables of docs/performance.md."""

from collections.abc import Callable, Iterable
from statistics import geometric_mean
from typing import Any

Figures = dict[str, Any]


def report(libraries: dict[str, Figures]) -> str:
    sections = [f"### {name}\n\n{_shapes(figures['shapes'])}" for name, figures in libraries.items()]
    return "\n\n".join([*sections, f"### Pages, loading and memory\n\n{_others(libraries)}"])


def _shapes(shapes: dict[str, Figures]) -> str:
    peers = ("tantivy", "SQLite", "PostgreSQL")
    ratios = {
        "tantivy ÷ Booktags": {name: row["tantivy"] / row["Booktags"] for name, row in shapes.items()},
        "Faster SQL ÷ Booktags": {
            name: min(row["SQLite"], row["PostgreSQL"]) / row["Booktags"] for name, row in shapes.items()
        },
    }
    rows = [
        [name, f"{row['matches']:,}", *(number(row[who]) for who in ("Booktags", *peers))]
        + [f"{number(each[name])}×" for each in ratios.values()]
        for name, row in shapes.items()
    ]
    means = [f"{number(geometric_mean(row[peer] / row['Booktags'] for row in shapes.values()))}×" for peer in peers]
    overall = [f"**{number(geometric_mean(each.values()))}×**" for each in ratios.values()]
    rows.append(["**Times slower, geometric mean**", "", "", *means, *overall])
    return table(["Query", "Matches", "Booktags", *peers, *ratios], rows)


def _others(libraries: dict[str, Figures]) -> str:
    def row(label: str, figure: Callable[[Figures], float | None]) -> list[str]:
        return [label, *(number(figure(figures)) for figures in libraries.values())]

    pages = next(iter(libraries.values()))["pages"]
    rows = [[f"{name}, ms", *(number(each["pages"].get(name)) for each in libraries.values())] for name in pages]
    rows += [
        row("SQLite's facet query for the broad page, ms", lambda f: f["shapes"]["large OR large"]["SQLite facets"]),
        row("import, s", lambda f: f["import"] / 1000),
        row("import's peak memory, MB", lambda f: f["import MB"]),
        row("rebuilding Redis, s", lambda f: f["rebuild"] / 1000),
        row("Redis's memory, MB", lambda f: f["redis MB"]),
        row("longest Redis call, ms", lambda f: f["longest call"]),
        row("tagging 100,000 books, s", lambda f: f["bulk"]["edit"] / 1000),
        row("the slowest page meanwhile, s", lambda f: f["bulk"]["longest page"] / 1000),
        row("mixed load, requests a second", lambda f: f["load"]["requests a second"]),
        row("mixed load, p99 in ms", lambda f: f["load"]["p99"]),
        row("mixed load, errors", lambda f: f["load"]["errors"]),
    ]
    return table(["Measure", *libraries], rows)


def number(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:,.0f}" if value >= 100 or value % 1 == 0 else f"{value:.1f}" if value >= 1 else f"{value:.2f}"


def table(header: list[str], rows: Iterable[list[str]]) -> str:
    lines = [header, ["---", *["--:"] * (len(header) - 1)], *rows]
    return "\n".join(map(line, lines))


def line(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"
