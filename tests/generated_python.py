"""Random games in the Python dialects, made from their vocabularies so as to hold every mechanism."""

from random import Random

from counterplay.mechanisms.choosing import dialect_named
from counterplay.mechanisms.declarations import declared_by
from counterplay.vgdl import Kind

_DIRECTIONS = ("UP", "DOWN", "LEFT", "RIGHT", "RIGHT", "(0.6,0.8)", "(-1.0,1.0)")
_NUMBERS = {
    "speed": ("0.5", "1", "1/3", "2", "0.25", "0"),
    "cooldown": ("1", "2", "3", "2.5"),
    "prob": ("0.3", "0.6", "1"),
    "spreadprob": ("0.1", "0.3"),
    "value": ("1", "2", "-1", "3", "-2"),
    "friction": ("0", "0.1", "0.5"),
    "strength": ("0.5", "1", "2"),
    "offset": ("0", "0.5", "1"),
    "limitspeed": ("0.4", "1", "1.5"),
}
_COMMON_EFFECTS = ("stepBack", "stepBack", "killSprite", "bounceForward", "transformTo", "changeResource")
_COMMON_CLASSES = ("Immovable", "Passive", "Missile", "Missile", "Resource")
_RARE = ("MarioAvatar", "wallStop")


def python_game(dialect_name, seed):
    """A game and a level. Most of them can be played for a while before the engine would crash."""
    random, dialect = Random(seed), dialect_named(dialect_name)
    words = dialect.vocabulary
    usable = {name: each for name, each in words.sprite_classes.items() if not each.quirks.fatal}
    avatars = [name for name, each in usable.items() if each.is_avatar]
    others = [name for name, each in usable.items() if not each.is_avatar] + [*_COMMON_CLASSES] * 2
    types = [f"t{index}" for index in range(random.randint(3, 5))]
    classes = {name: random.choice(others) for name in types}
    classes |= {name: random.choice(avatars) for name in ("avatar", "ally")[: random.choice((1, 1, 1, 2))]}
    resources = ["gold", *(name for name in types if classes[name].startswith("Resource"))]
    order = random.sample(list(classes), len(classes))
    grouped = order[1 : random.choice((1, 3, 4))]
    names = [*classes, *["group"] * 2 * bool(grouped)]

    def parameters(own):
        for key, each in own.items():
            if each.required or each.kind is Kind.TYPE or random.random() < 0.6:
                options = {
                    Kind.TYPE: types if each.creates else names,
                    Kind.RESOURCE: resources,
                    Kind.BOOL: ("True", "False"),
                }.get(each.kind) or _NUMBERS.get(key, ("1", "2", "3", "4"))
                yield f"{key}={random.choice(options)}"

    def definition(name):
        mechanism = dialect.mechanisms.sprite_classes[classes[name]]
        written = list(parameters(_own(mechanism)))
        chances = {"speed": 0.5, "cooldown": 0.15 if name in types else 0.03, "strength": 0.6}
        extra = [f"{key}={random.choice(_NUMBERS[key])}" for key, p in chances.items() if random.random() < p]
        extra += [f"orientation={random.choice(_DIRECTIONS)}"] * (random.random() < 0.45 and name in types)
        extra += ["singleton=True"] * (random.random() < 0.12)
        extra += [f"{key}={random.choice(types)}" for key in ("name", "stype") if key not in _own(mechanism)]
        extra += ["physicstype=GridPhysics"] * ("Inertial" in classes[name])
        return " ".join([name, ">", classes[name], *written, *extra])

    def rule():
        name = random.choice([*words.effects, *_COMMON_EFFECTS * 2])
        name = "stepBack" if name in _RARE and "MarioAvatar" not in classes.values() else name
        edges = ("EOS", "EOS", "ANY") if dialect.python.has_any else ("EOS", "EOS")
        seconds = random.sample([*names, "wall", *edges], random.choice((1, 1, 2)))
        score = [f"scoreChange={random.choice(('1', '-2', '0.5'))}"] * (random.random() < 0.4)
        own = parameters(_own(dialect.mechanisms.effects[name]))
        return " ".join([random.choice(names), *seconds, ">", name, *own, *score])

    sprites = ["wall > Immovable"]
    for name in order:
        sprites += ["group >"] * (grouped[:1] == [name]) + [f"{'  ' * (name in grouped)}{definition(name)}"]
    rules = [f"{name} wall > stepBack" for name in classes if random.random() < 0.6]
    rules += [rule() for _ in range(random.randint(3, 7))]
    random.shuffle(rules)
    endings = [f"SpriteCounter stype={random.choice(names)} win=True scoreChange=3"] * random.randint(0, 1)
    endings += [f"MultiSpriteCounter a={types[0]} b={random.choice(names)} limit=1"] * (random.random() < 0.2)
    if "ResourceCounter" in words.terminations and random.random() < 0.3:
        endings.append(f"ResourceCounter stype={random.choice(resources)} limit=3 win=True")
    mappings = {"w": "wall", "A": "avatar", "x": " ".join(random.choices(types, k=2))}
    mappings |= {str(index): name for index, name in enumerate(name for name in classes if name != "avatar")}
    sections = {
        "SpriteSet": sprites,
        "InteractionSet": rules,
        "TerminationSet": [*endings, "Timeout limit=30 win=False"],
        "LevelMapping": [f"{key} > {value}" for key, value in mappings.items()],
    }
    text = f"BasicGame block_size={random.choice((1, 2, 4, 10))}\n"
    text += "".join(
        f"  {title}\n" + "".join(f"    {each}\n" for each in lines) for title, lines in sections.items()
    )
    return text, _level(random, [key for key in mappings if key not in "wA"])


def _own(mechanism):
    return {key: each for key, each in declared_by(mechanism.function).items() if key != "res_type"}


def _level(random, characters):
    width, height = random.randint(4, 6), random.randint(3, 5)
    cells = [
        [random.choice(characters) if random.random() < 0.4 else "." for _ in range(width)]
        for _ in range(height)
    ]
    cells[random.randrange(height)][random.randrange(width)] = "A"
    rows = ["".join(row) for row in cells]
    if random.random() < 0.6:
        rows = ["w" * (width + 2), *(f"w{row}w" for row in rows), "w" * (width + 2)]
    return "\n".join(rows) + "\n"
