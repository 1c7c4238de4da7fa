"""Random games that draw on the whole vocabulary, and levels for them."""

from counterplay.mechanisms import vocabulary
from counterplay.vgdl import Kind

NAMES = ["avatar", "wall", "a", "b", "c", "d"]
_TRAITS = ["speed", "cooldown", "orientation", "physicstype", "gravity", "friction", "healthPoints", "solid"]
_RARE_TRAITS = ["timeToLive", "singleton", "wMult", "hMult", "rotateInPlace", "lastmove"]
_SHARED_BY_ALL = set(vocabulary().sprite_classes["Immovable"].parameters) | set(
    vocabulary().effects["killSprite"].parameters
)
_CHOICES = {
    Kind.INT: [1, 1, 2, 3],
    Kind.WHOLE_REAL: [40, 100],
    Kind.REAL: [0.25, 0.5, 0.7, 1, 1.5],
    Kind.BOOL: [True, False],
    Kind.DIRECTION: ["UP", "DOWN", "LEFT", "RIGHT"],
    Kind.TEXT: ["1", "2,-1"],
    Kind.EFFECT: ["killAll", "stepBack", "undoAll"],
}


def _value(random, parameter, avoid):
    others = [name for name in NAMES[1:] if name != avoid]
    if parameter.name == "physicstype":
        return random.choice(["GRID", "GRID", "CONT"])
    if parameter.kind in _CHOICES:
        return random.choice(_CHOICES[parameter.kind])
    if parameter.kind in (Kind.RESOURCE, Kind.RESOURCES):
        return "d"
    return ",".join(random.sample(others, random.randint(1, 2) if parameter.kind is Kind.TYPES else 1))


def _parameters(random, signature, common, avoid=None):
    own = [name for name in signature.parameters if name not in _SHARED_BY_ALL]
    chosen = [
        name
        for name in own
        if "stype" in name or signature.parameters[name].required or random.random() < 0.5
    ]
    return " ".join(f"{name}={_value(random, signature.parameters[name], avoid)}" for name in chosen + common)


def random_game(random):
    words = vocabulary()
    lines = [f"BasicGame square_size={random.choice([8, 10, 49])} obs=wall no_counters=2", "  SpriteSet"]
    for name in NAMES:
        classes = [each for each in words.sprite_classes.values() if each.is_avatar == (name == "avatar")]
        fixed = {"wall": "Immovable", "d": "Resource"}.get(name)
        signature = words.sprite_classes[fixed] if fixed else random.choice(classes)
        traits = random.sample(_TRAITS, random.randint(0, 3)) + random.sample(
            _RARE_TRAITS, random.random() < 0.3
        )
        lines.append(f"    {name} > {signature.name} {_parameters(random, signature, traits, name)}")
    lines.append("  InteractionSet")
    for _ in range(random.randint(3, 8)):
        first, second = random.choice(NAMES), random.choice([*NAMES, *NAMES, "EOS", "TIME"])
        effect = words.effects[random.choice(["stepBack", *random.sample(list(words.effects), 4)])]
        common = random.sample(["scoreChange", "counter", "prob", "repeat"], random.randint(0, 2))
        common += ["timer", "repeating"] if second == "TIME" else []
        line = f"    {first} {second} > {effect.name} {_parameters(random, effect, common, first)}"
        lines.append(line + (" stype=a" if effect.name == "addTimer" else ""))
    lines += ["  LevelMapping", *(f"    {name} > {name}" for name in NAMES[2:]), "    . > d"]
    lines += ["  TerminationSet", f"    SpriteCounterMore stype={random.choice(NAMES)} limit=150 win=True"]
    return "\n".join(lines) + "\n"


def random_level(random):
    """Sparse or crowded, so that pools fall on both sides of each threshold of the index."""
    width, height = random.choice([(5, 4), (8, 6), (13, 10), (19, 3)])
    characters = "wabcd" + random.choice(["", "aaaaaaaaaa", "bbbb", "wwww"]) + " " * random.choice([2, 12])
    cells = [random.choice(characters) for _ in range(width * height)]
    cells[random.randrange(len(cells))] = "A"
    return "\n".join("".join(cells[row * width : (row + 1) * width]) for row in range(height)) + "\n"


_GRID_CLASSES = [
    "Immovable",
    "Immovable",
    "Passive",
    "Flicker limit=3",
    "Flicker limit=2 singleton=True",
    "Missile orientation=DOWN speed={speed}",
    "RandomNPC speed={speed} cooldown={cooldown}",
    "Chaser stype={other} speed={speed} cooldown={cooldown}",
    "Bomber stype={other} prob=0.1 orientation=LEFT speed={speed}",
    "Immovable wMult=1.5",
]
_GRID_EFFECTS = [
    *["stepBack"] * 5,
    *("killSprite", "killBoth", "bounceForward", "undoAll", "reverseDirection", "pullWithIt"),
    *("transformTo stype={other}", "spawn stype={other} prob=0.2", "addHealthPoints"),
]


def random_grid_game(random):
    """The commonest classes and effects only, so that sprites meet often and in every combination."""

    def filled(options, name):
        other = random.choice([each for each in NAMES[1:] if each != name])
        speed, cooldown = random.choice([0.3, 0.5, 1, 1]), random.choice([1, 3])
        return random.choice(options).format(other=other, speed=speed, cooldown=cooldown)

    lines = ["BasicGame square_size=10", "  SpriteSet", "    wall > Immovable"]
    lines += [f"    avatar > ShootAvatar stype={random.choice(NAMES[2:])}", "    thing >"]
    lines += [f"      {name} > {filled(_GRID_CLASSES, name)}" for name in NAMES[2:]]
    lines.append("  InteractionSet")
    for _ in range(random.randint(4, 9)):
        first, second = random.choice([*NAMES, "thing"]), random.choice([*NAMES, "wall", "thing", "EOS"])
        effects = ["stepBack", "killSprite", "wrapAround"] if second == "EOS" else _GRID_EFFECTS
        lines.append(f"    {first} {second} > {filled(effects, first)}")
    lines += ["  LevelMapping", *(f"    {name} > {name}" for name in NAMES[2:])]
    return "\n".join([*lines, "  TerminationSet", "    Timeout limit=100 win=True"]) + "\n"
