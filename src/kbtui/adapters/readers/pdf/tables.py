"""Finds a page's tables: between drawn rules, else where the parts of lines stand in columns."""

from bisect import bisect
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from statistics import median

from kbtui.adapters.readers.pdf.page import Box, Line, Page, Table, around, into_lines, is_level
from kbtui.adapters.readers.writing import BULLETS

_SLACK = 3.0
# Cells with more words to a line than this are columns of prose.
_MOST_CELL_WORDS = 5


def with_tables(page: Page) -> list[Line | Table]:
    """The page's lines, with each table in the place of its first line."""
    items: list[Line | Table] = list(page.lines)
    for area, row_edges, column_edges in _ruled_areas(page.rules):
        inside = [item for item in items if isinstance(item, Line) and area.holds(item.box)]
        if inside and (table := _ruled_table(inside, row_edges, column_edges)):
            taken = set(map(id, inside))
            items = [table if item is inside[0] else item for item in items]
            items = [item for item in items if id(item) not in taken]
    return list(_with_aligned_tables(items))


def _ruled_areas(rules: Sequence[Box]) -> Iterator[tuple[Box, list[float], list[float]]]:
    level = _joined(rule for rule in rules if rule.width > rule.height)
    flipped = _joined(Box(r.top, r.left, r.bottom, r.right) for r in rules if r.width <= r.height)
    upright = [Box(r.top, r.left, r.bottom, r.right) for r in flipped]
    stacks: dict[tuple[int, int], list[Box]] = {}
    for rule in level:
        if rule.width > 60:
            stacks.setdefault((round(rule.left / 8), round(rule.right / 8)), []).append(rule)
    for stack in sorted(stacks.values(), key=lambda rules: -rules[0].width):
        for run in _runs(stack, upright):
            area = around(run)
            inner = (r.left for r in upright if area.holds(r))
            columns = [x for x in _distinct(inner) if area.left + 8 < x < area.right - 8]
            crossing = (r.top for r in level if area.holds(r) and r.width > area.width / 2)
            yield area, _distinct(crossing)[1:-1], columns


def _runs(stack: Sequence[Box], upright: Sequence[Box]) -> Iterator[list[Box]]:
    """Rules of one width may belong to several tables. Upright rules tell which go together."""
    near = [r for r in upright if stack[0].left - _SLACK <= r.left <= stack[0].right + _SLACK]

    def is_walled(pair: tuple[Box, Box]) -> bool:
        between = (pair[0].top + pair[1].top) / 2
        return any(rule.top < between < rule.bottom for rule in near)

    for _, group in groupby(pairwise(stack), key=is_walled):
        pairs = list(group)
        if len(pairs) > 1:
            yield [pairs[0][0], *(lower for _, lower in pairs)]


def _joined(rules: Iterable[Box]) -> list[Box]:
    """Level rules from the top down, with those that are drawn cell by cell made one."""
    rules = list(rules)
    heights = _distinct(rule.top for rule in rules)
    joined: list[Box] = []
    for top, left, right in sorted(
        (heights[bisect(heights, r.top) - 1], r.left, r.right) for r in rules
    ):
        if joined and joined[-1].top == top and left <= joined[-1].right + _SLACK:
            joined[-1] = joined[-1]._replace(right=max(right, joined[-1].right))
        else:
            joined.append(Box(left, top, right, top))
    return joined


def _distinct(places: Iterable[float]) -> list[float]:
    kept: list[float] = []
    for place in sorted(places):
        if not kept or place > kept[-1] + _SLACK:
            kept.append(place)
    return kept


def _ruled_table(lines: list[Line], rows: list[float], walls: list[float]) -> Table | None:
    columns = walls or _gaps(lines)
    if not columns or (not walls and _is_prose(lines)):
        return None
    if len(rows) <= 2:
        # Only the head is ruled off, so a row starts wherever the first two columns have text.
        parts = [part for line in lines for part in line.parts]
        second = [part for part in parts if bisect(columns, part.box.middle[0]) == 1]
        first = [part for part in parts if part.box.right <= columns[0]]
        paired = [part for part in first if any(is_level(part.box, other.box) for other in second)]
        starts = [p.box.top for p in paired if not p.text[0].islower()]
        body = sorted(top for top in starts if not rows or top > rows[0] - _SLACK)
        rows = _distinct((*rows, *body[1:]))
    table = _filled(lines, rows, columns)
    full_rows = sum(sum(map(bool, row)) > 1 for row in table.rows)
    return table if full_rows > 1 and full_rows >= len(table.rows) / 2 else None


def _filled(lines: Sequence[Line], rows: Sequence[float], columns: Sequence[float]) -> Table:
    cells: dict[tuple[int, int], list[Line]] = {}
    for line in lines:
        for part in line.parts:
            # A part that a wall cuts through a word spans the cells, and stays whole.
            spans = any(w.box.left + 1 < x < w.box.right - 1 for w in part.words for x in columns)
            places = [(part if spans else word).box.middle for word in part.words]
            keys = [(bisect(rows, y), bisect(columns, x)) for x, y in places]
            for key, group in groupby(zip(keys, part.words, strict=True), key=lambda pair: pair[0]):
                cells.setdefault(key, []).extend(into_lines((w for _, w in group), line.page))
    used = sorted({row for row, _ in cells})
    across = range(len(columns) + 1)
    grid = tuple(tuple(tuple(cells.get((row, at), ())) for at in across) for row in used)
    return Table(grid, lines[0].page)


def _gaps(lines: Sequence[Line]) -> list[float]:
    """The middles of the upright strips that no text crosses."""
    spans = sorted((part.box.left, part.box.right) for line in lines for part in line.parts)
    gaps, reach = [], spans[0][1]
    for left, right in spans:
        if left > reach + _SLACK:
            gaps.append((left + reach) / 2)
        reach = max(reach, right)
    return gaps


def _is_prose(lines: Sequence[Line]) -> bool:
    parts = [part for line in lines for part in line.parts]
    return median(part.box.width / part.style.size for part in parts) > 3 * _MOST_CELL_WORDS


def _with_aligned_tables(items: Sequence[Line | Table]) -> Iterator[Line | Table]:
    run: list[Line] = []
    for item in (*items, None):
        if run and not (isinstance(item, Line) and _extends(run, item)):
            yield from _aligned(run)
            run = []
        if isinstance(item, Line) and (run or _is_row(item)):
            run.append(item)
        elif item is not None:
            yield item


def _is_row(line: Line) -> bool:
    marker = line.parts[0].text
    is_listed = marker in BULLETS or (len(marker) < 5 and marker[-1] in ".)-–o")
    return len(line.parts) > 1 + is_listed and not line.style.mono


def _extends(run: Sequence[Line], line: Line) -> bool:
    if not -_SLACK - line.style.size / 2 < line.box.top - run[-1].box.bottom < 2 * line.style.size:
        return False
    gaps = _gaps([*run[-20:], line])
    if _is_row(line):
        return len(gaps) >= max(1, len(_gaps(run[-20:])) - 2)
    return bool(gaps) and line.box.left > gaps[0]


def _aligned(run: Sequence[Line]) -> Iterator[Line | Table]:
    rows = [line for line in run if _is_row(line)]
    columns = _gaps(rows)
    if len(rows) < 2 or not columns:
        yield from run
    elif _is_prose(run):
        parts = (part for line in run for part in line.parts)
        yield from sorted(parts, key=lambda part: bisect(columns, part.box.left))
    else:
        starts = [line.box.top for line in rows[1:] if line.box.left < columns[0]]
        yield _filled(run, starts, columns)
