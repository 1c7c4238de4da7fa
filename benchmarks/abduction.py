"""Time the abduction of one tick of independent walkers: python benchmarks/abduction.py"""

import resource
import time

import counterplay as cp

GAME = """BasicGame
    SpriteSet
        gem > Resource
        bug > RandomNPC
        avatar > MovingAvatar
    InteractionSet
        bug wall > stepBack
        avatar bug > killSprite
        gem avatar > collectResource
    LevelMapping
        b > bug
        g > gem
    TerminationSet
        Timeout limit=9
"""


def level(side: int) -> str:
    field = (
        "".join({0: "b", 5: "g"}.get((x + y) % 10, " ") for x in range(side - 2)) for y in range(side - 4)
    )
    wall = "w" * side
    return "\n".join([wall, "wA".ljust(side - 1) + "w", wall, *(f"w{row}w" for row in field), wall])


def main() -> None:
    for side in (20, 40, 63, 90):
        model = cp.compile_text(GAME, level(side))
        episode = model.run(["NIL"])
        start = time.process_time()
        model.abduct(episode)
        seconds, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
        print(f"{level(side).count('b'):4} walkers: {seconds:.2f} s of CPU, peak {peak} MB")


if __name__ == "__main__":
    main()
