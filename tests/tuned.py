"""Cases for the tuned solutions and their peers, on paths that the exercises' own cases do not reach."""

import random
import shutil
import subprocess

from driving import EXERCISES, ROOT

# "SKEW,SIZE...", as fixtures/tuned/check.cu reads them. One process takes a list, so scratch is reused.
KERNEL_CASES = {
    "reduce-sum": ["0,8192", "0,24579", "1,8200", "0,8191"],
    "histogram": ["0,32768", "0,65555", "3,32790"],
    "scan": ["0,24581", "0,16384", "1,8200", "0,8191"],
    "transpose": ["0,130,65", "1,63,129"],
    "sgemm": ["0,256,128,48", "1,128,128,16", "0,129,130,17"],
    "radix-sort": ["0,7680,4", "1,7700,256"],
    "spmv": ["0,40,16384", "1,9000,9000", "0,1,17000"],
    "hgemm": ["0,130,8,264"],
}

# Rows, columns, generations, invasion times. A launch plays 10 generations, on strips of 300 columns.
WORLDS = [
    (9, 31, 14, [1, 14]),
    (40, 300, 11, []),
    (14, 965, 15, [13, 14, 20]),
    (80, 100, 26, [25]),
    (50, 320, 56, [55]),  # blocks meet at a corner, and trade often enough to use each stamp again
    (12, 1210, 23, []),  # more blocks than the emulator runs at once
]


def checker(name):
    """The compiler's arguments that give an exercise's `solve` a main()."""
    which = f"-DCHECK_{name.upper().replace('-', '_')}"
    return [ROOT / "tests/fixtures/tuned/check.cu", which, f"-I{EXERCISES[name] / 'starter'}"]


def game_sources(folder, layer):
    for laid in ("starter", layer):
        shutil.copytree(EXERCISES["game-of-invasions"] / laid, folder, dirs_exist_ok=True)
    names = ["main.cu", "input.c", "goi_cuda.cu"] + (["simulation.cu"] if layer == "tuned" else [])
    return [folder / name for name in names]


def write_world(path, rows, cols, generations, times):
    """Territories so small that most words hold several factions, and so large that life goes on."""
    chance = random.Random(f"{rows} {cols}")

    def grid(density):
        owners = [chance.choices("123456789", k=cols // 7 + 1) for _ in range(rows // 9 + 1)]
        return "\n".join(
            " ".join(owners[row // 9][col // 7] if chance.random() < density else "0" for col in range(cols))
            for row in range(rows)
        )

    parts = [generations, rows, cols, grid(0.4), len(times)]
    parts += [part for time in times for part in (time, grid(0.2))]
    path.write_text("\n".join(map(str, parts)))


def assert_plays_as_the_reference(folder, worlds, play):
    """`play` runs the program under test on the arguments that it is given."""
    reference, world, toll = folder / "reference", folder / "world.in", folder / "toll.out"
    subprocess.run(["cc", "-O2", EXERCISES["game-of-invasions"] / "reference.c", "-o", reference], check=True)
    arguments = [world, toll, 1, 1, 1, 32, 1, 1]
    for about in worlds:
        write_world(world, *about)
        subprocess.run([reference, *map(str, arguments)], check=True)
        expected = toll.read_text()
        toll.unlink()
        play(arguments)
        assert toll.read_text() == expected != "0", about
