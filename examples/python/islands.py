"""Generates floating islands for `frametide serve --generator islands=127.0.0.1:7710`."""

import argparse
import math
import random

import frametide as ft
from frametide import terrain

STONE, DIRT, GRASS = 1, 2, 3
SIDE = 16  # of a chunk
PLOT = 4 * SIDE  # Each square of this side has one island.
LOWEST, HIGHEST = -48, 16  # No island reaches past these.


def islands(seed: int, chunk: ft.Int3) -> int | list[int]:
    left, bottom, back = (SIDE * coordinate for coordinate in chunk)
    if not LOWEST <= bottom < HIGHEST:
        return ft.AIR  # Most chunks are sky, and cost next to nothing.
    plot_x, plot_z = left // PLOT, back // PLOT
    chance = random.Random(f"{seed} {plot_x} {plot_z}").random
    radius, level, turn = 12 + 12 * chance(), 24 * chance() - 14, math.tau * chance()
    middle_x, middle_z = (PLOT * (plot + 0.5) + 8 * chance() - 4 for plot in (plot_x, plot_z))
    cubes = [ft.AIR] * SIDE**3
    for z in range(SIDE):
        for x in range(SIDE):
            east, south = left + x - middle_x, back + z - middle_z
            shore = radius * (1 + 0.15 * math.sin(3 * math.atan2(south, east) + turn))
            inland = 1 - math.hypot(east, south) / shore
            if inland <= 0:
                continue
            top, keel = round(level + 4 * inland), round(level - 1.3 * radius * inland)
            for y in range(max(keel, bottom), min(top + 1, bottom + SIDE)):
                cubes[x + SIDE * z + SIDE**2 * (y - bottom)] = GRASS if y == top else DIRT if y > top - 3 else STONE
    return cubes


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("address", nargs="?", default="127.0.0.1:7710", help="the HOST:PORT to listen on")
    with terrain.Service(islands, parser.parse_args().address) as service:
        print(service.address, flush=True)
        service.wait()
