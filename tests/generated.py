"""Random games that draw on the whole vocabulary, and levels for them."""

from counterplay.mechanisms.gvgai import GVGAI
from counterplay.mechanisms.kinds import Looks
from counterplay.vgdl import Kind

NAMES = ["avatar", "wall", "a", "b", "c", "d"]
_TRAITS = ["speed", "cooldown", "orientation", "physicstype", "gravity", "friction", "healthPoints", "solid"]
_RARE_TRAITS = ["timeToLive", "singleton", "wMult", "hMult", "rotateInPlace", "lastmove"]
_SHARED_BY_ALL = set(GVGAI.vocabulary.sprite_classes["Immovable"].parameters) | set(
    GVGAI.vocabulary.effects["killSprite"].parameters
)
_LEFT_OUT = {*vars(Looks()), "timer", "repeating", "nextExecution"} - {"hidden"}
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
    words = GVGAI.vocabulary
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


_ODD = {
    Kind.INT: [0, -1, -7, 25, 2**31 - 1, -(2**31)],
    Kind.WHOLE_REAL: [0, -1, 5],
    Kind.REAL: [0, -1, -0.5, 0.05, 3, 17, 1e-9, 1e8, -3e8, "NaN", "Infinity"],
    Kind.DIRECTION: ["NONE", "NIL"],
    Kind.TEXT: ["0", "-3,", "1,2,3", "x"],
}
_TREE = {"wall": 0, "avatar": 0, "thing": 0, "a": 1, "b": 1, "c": 0, "d": 0}
_FLAGS = ["True", "False", "True,False", "False,True"]


def _wild_line(random, signature, own_name, oddness, most=3):
    """Any of the parameters, with values that are odd but accepted."""
    names = [name for name in _TREE if name != own_name]
    parameters = signature.parameters.values()
    needed = [each for each in parameters if each.required or each.name in ("stype", "win")]
    own = [each for each in parameters if each.name not in _SHARED_BY_ALL and random.random() < 0.5]
    common = [each for each in parameters if each.name not in _LEFT_OUT]
    words = {}
    for each in (*needed, *own, *random.sample(common, random.randint(0, most))):
        if each.name in ("win", "hidden"):
            words[each.name] = random.choice(_FLAGS)
        elif each.kind in (Kind.TYPE, Kind.TYPES) or each.name == "stype":
            count = random.randint(1, 2) if each.kind is Kind.TYPES and each.name != "stype1" else 1
            words[each.name] = ",".join(
                random.sample([n for n in names if n not in ("avatar", "thing")], count)
            )
        elif each.kind in _ODD and each.name not in ("physicstype", "repeat") and random.random() < oddness:
            words[each.name] = random.choice(_ODD[each.kind])
        else:
            words[each.name] = _value(random, each, own_name)
    return " ".join([signature.name, *(f"{key}={value}" for key, value in words.items())])


def wild_game(random):
    """Every class, effect, termination and parameter, in a tree of types, for one player or two."""
    words, oddness, players = GVGAI.vocabulary, random.choice([0, 0.2, 0.5]), random.choice([1, 1, 2])
    header = f"square_size={random.choice([1, 8, 10, 49])} obs={random.choice(['wall', 'wall,a', 'c,d'])}"
    lines = [f"BasicGame {header} no_players={players} no_counters={random.randrange(3)}", "  SpriteSet"]
    for name, depth in _TREE.items():
        classes = [each for each in words.sprite_classes.values() if each.is_avatar == (name == "avatar")]
        signature = words.sprite_classes["Resource"] if name == "d" else random.choice(classes)
        line = "" if name == "thing" else _wild_line(random, signature, name, oddness, 4)
        lines.append(f"    {'  ' * depth}{name} > {line}")
    lines.append("  InteractionSet")
    for _ in range(random.randint(3, 9)):
        first, second = (
            random.choice(list(_TREE)),
            random.choice([*_TREE, "avatar", "thing", "EOS", "EOS", "TIME"]),
        )
        effect = random.choice(list(words.effects.values()))
        line = f"    {first} {second} > {_wild_line(random, effect, first, oddness, 2)}"
        if effect.name == "addTimer" or second == "TIME":
            line += f" timer={random.randint(1, 4)} repeating={random.choice([True, False])}"
        lines.append(line + " stype=a" * (effect.name == "addTimer"))
    lines += ["  LevelMapping", *(f"    {name} > {name}" for name in NAMES[2:]), "  TerminationSet"]
    for ending in random.sample(list(words.terminations.values()), 2):
        lines.append(
            f"    {_wild_line(random, ending, None, oddness, 1)} limit={random.choice([0, 30, 150])}"
        )
    return "\n".join(lines) + "\n"


def wild_level(random, players):
    level = random_level(random)
    spare = [place for place, character in enumerate(level) if character not in "A\n"]
    place = random.choice(spare)
    return level if players == 1 else f"{level[:place]}A{level[place + 1 :]}"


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
