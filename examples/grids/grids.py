"""A language of small coloured grids. A grid is a list of rows, and 0 is the background."""

import synthmill

Grid = list[list[int]]
COLOURS = 0, 1, 2, 3
LONGEST_SIDE = 16

grids = synthmill.Language("grids", constants=COLOURS)


def checked(grid: Grid) -> Grid:
    """An operator that raises gives no output, which keeps the search's grids small."""
    if not (0 < len(grid) <= LONGEST_SIDE and 0 < len(grid[0]) <= LONGEST_SIDE):
        raise ValueError(f"a side of a grid has from 1 to {LONGEST_SIDE} cells")
    return grid


def columns(grid: Grid) -> Grid:
    return [list(column) for column in zip(*grid, strict=True)]


@grids.operator()
def flip(grid: Grid) -> Grid:
    """Turns the grid upside down."""
    return grid[::-1]


@grids.operator()
def mirror(grid: Grid) -> Grid:
    """Swaps left and right."""
    return [row[::-1] for row in grid]


@grids.operator()
def turn(grid: Grid) -> Grid:
    """Makes a quarter turn clockwise."""
    return columns(grid[::-1])


@grids.operator()
def roll(grid: Grid) -> Grid:
    """Moves the last row to the top."""
    return grid[-1:] + grid[:-1]


@grids.operator()
def fall(grid: Grid) -> Grid:
    """Drops the coloured cells to the bottom."""
    return columns([sorted(column, key=bool) for column in columns(grid)])


@grids.operator()
def top_half(grid: Grid) -> Grid:
    return grid[: (len(grid) + 1) // 2]


@grids.operator()
def left_half(grid: Grid) -> Grid:
    return [row[: (len(row) + 1) // 2] for row in grid]


@grids.operator()
def squeeze(grid: Grid) -> Grid:
    """Removes the rows and columns that have only background."""
    return checked(columns(list(filter(any, columns(list(filter(any, grid)))))))


@grids.operator()
def stretch(grid: Grid) -> Grid:
    """Makes each cell twice as wide."""
    return checked([[cell for cell in row for _ in range(2)] for row in grid])


@grids.operator()
def frame(grid: Grid, colour: int) -> Grid:
    edge = [colour] * (len(grid[0]) + 2)
    return checked([edge, *([colour, *row, colour] for row in grid), edge])


@grids.operator()
def recolour(grid: Grid, old: int, new: int) -> Grid:
    return [[new if cell == old else cell for cell in row] for row in grid]


@grids.operator()
def beside(left: Grid, right: Grid) -> Grid:
    return checked([start + end for start, end in zip(left, right, strict=True)])


@grids.operator()
def above(top: Grid, bottom: Grid) -> Grid | None:
    return checked(top + bottom) if len(top[0]) == len(bottom[0]) else None


@grids.operator()
def overlay(front: Grid, back: Grid) -> Grid:
    """Shows the back through the front's background."""
    rows = zip(front, back, strict=True)
    return [[near or far for near, far in zip(*pair, strict=True)] for pair in rows]
