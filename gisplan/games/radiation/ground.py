"""The hexes and roads that a game is played on: the classic board, or a district made coarser."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import h3
import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from gisplan.arrays import BoolArray, IntArray
from gisplan.district.hexes.grid import HexGrid
from gisplan.district.hexes.labels import in_label_order, label_texts
from gisplan.district.model import District
from gisplan.language.catalogue import error_from
from gisplan.rules.radiation import Radiation

CLASSIC_HEXES = 84
# In the open Pacific, where H3's hexes are regular and their columns run due north.
CLASSIC_CENTRE = (19.0, -117.0)
TILE_RESOLUTION = 6

Pair = tuple[int, int]


@dataclass(frozen=True)
class BoardMap:
    """The hexes and roads of a board.

    Hexes are H3 cells of one resolution, referred to by their position in `cells`.
    """

    name: str
    classic: bool
    cells: tuple[str, ...]
    labels: tuple[str, ...]
    population: tuple[int, ...]
    roads: tuple[Pair, ...]

    @cached_property
    def grid(self) -> HexGrid:
        return HexGrid(self.cells)

    @cached_property
    def tiles(self) -> list[str]:
        """The tile of each hex, on the classic board."""
        return [h3.cell_to_parent(cell, TILE_RESOLUTION) for cell in self.cells if self.classic]

    @cached_property
    def distance(self) -> IntArray:
        """Hexes from each to each, as the crow flies."""
        return np.array([[h3.grid_distance(a, b) for b in self.cells] for a in self.cells])


def classic_ground() -> BoardMap:
    """Twelve tiles of seven hexes: three that meet at a corner, and the nine around them."""
    first = h3.latlng_to_cell(*CLASSIC_CENTRE, TILE_RESOLUTION)
    ring = sorted(h3.grid_ring(first, 1))
    third = next(cell for cell in ring[1:] if h3.are_neighbor_cells(cell, ring[0]))
    tiles = {tile for inner in (first, ring[0], third) for tile in h3.grid_disk(inner, 1)}
    cells, labels = _labelled(child for tile in tiles for child in h3.cell_to_children(tile))
    roads = tuple((a, b) for a, b in HexGrid(cells).pairs.tolist())
    return BoardMap("classic", True, cells, labels, (1,) * len(cells), roads)


def district_ground(district: District, rules: Radiation) -> BoardMap:
    """The district's hexes, grouped into the H3 cells whose number is nearest to 84."""
    fine = list(district.hexes["h3"])
    groupings = [
        [h3.cell_to_parent(cell, resolution) for cell in fine]
        for resolution in range(district.resolution + 1)
    ]
    playable = [parents for parents in groupings if len(set(parents)) >= rules.fewest_hexes]
    if not playable:
        raise error_from(
            "errors.radiation.small", board=district.name, count=len(fine), least=rules.fewest_hexes
        )
    parents = min(playable, key=lambda parents: abs(len(set(parents)) - CLASSIC_HEXES))
    cells, labels = _labelled(parents)
    group = np.array([cells.index(parent) for parent in parents])
    people = np.bincount(group, district.hexes["population"], len(cells))
    roads = _roads_between(district, group)
    return BoardMap(district.name, False, cells, labels, tuple(map(round, people)), roads)


def on_land(district: District, ground: BoardMap) -> BoolArray:
    """The hexes whose middle, where their pieces are drawn, is dry land of the district."""
    terrain, known = district.terrain, set(district.hexes["h3"])
    lat, lon = np.array([h3.cell_to_latlng(cell) for cell in ground.cells]).T
    places = np.array(terrain.to_grid(lon, lat)) - 0.5
    dry = ~terrain.open_water & np.isfinite(terrain.ground_m)
    middles = [h3.cell_to_center_child(cell, district.resolution) in known for cell in ground.cells]
    return np.asarray(ndimage.map_coordinates(dry, places, order=0, cval=False) & np.array(middles))


def graph(size: int, pairs: ArrayLike, closed: Iterable[int] = ()) -> coo_array:
    """The pairs as a sparse graph, less those that touch a closed hex."""
    ends = np.array(pairs, dtype=np.int32).reshape(-1, 2)
    a, b = ends[~np.isin(ends, list(closed)).any(axis=1)].T
    return coo_array((np.ones(len(a)), (a, b)), shape=(size, size))


def networks(size: int, pairs: ArrayLike, closed: Iterable[int] = ()) -> IntArray:
    """For each hex, the number of the connected network that it belongs to."""
    return np.asarray(connected_components(graph(size, pairs, closed), directed=False)[1])


def _roads_between(district: District, group: IntArray) -> tuple[Pair, ...]:
    """Groups are joined where a road link joins the main networks of both.

    Any link at all would let a bus enter a cell on one bank of a river and leave on the other.
    But where groups that the roads do connect would be left apart, as on hairpin bends, one link
    of such a road is kept.
    """
    links, size = district.links, int(group.max()) + 1
    ends = links.loc[links["drive"] & (links["link_class"] > 0), ["a", "b"]].to_numpy()
    main = np.zeros(len(group), dtype=bool)
    for number in range(size):
        main |= _main_network(ends, group == number)
    network, home = networks(len(group), ends), np.full(size, -1)
    home[group[main]] = network[main]
    crossings = ends[group[ends[:, 0]] != group[ends[:, 1]]]

    def pairs(chosen: BoolArray) -> list[Pair]:
        return sorted({(a, b) for a, b in np.sort(group[crossings[chosen]], axis=1).tolist()})

    roads = pairs(main[crossings].all(axis=1))
    joined = networks(size, roads)
    for a, b in pairs((network == home[group])[crossings].all(axis=1)):
        if joined[a] != joined[b]:
            joined[joined == joined[b]] = joined[a]
            roads.append((a, b))
    return tuple(sorted(roads))


def _main_network(ends: IntArray, members: BoolArray) -> BoolArray:
    """The members on a group's best-linked network. A road may wind one hex outside the group."""
    own = ends[members[ends].any(axis=1)]
    near = np.isin(ends, own).all(axis=1)
    network = networks(len(members), ends[near])
    return np.asarray(
        members & (network == np.bincount(network[own.ravel()], minlength=1).argmax())
    )


def _labelled(cells: Iterable[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    grid, places = in_label_order(list(set(cells)))
    return tuple(grid.cells), tuple(label_texts(places))
