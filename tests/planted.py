"""Copies of a game with one planted fault, with other looks, or with other names."""

import random
import re

_NUMBER = re.compile(r"\b(scoreChange|limit|value|speed|cooldown|prob|total|healthPoints)=(-?[0-9.]+)")


def _other_number(found):
    value = float(found[2])
    return f"{found[1]}={value / 2 if '.' in found[2] else int(value) + 1}"


def faults_of_line(code, is_rule):
    """The ways to get one line wrong."""
    ways = [
        code[: each.start()] + _other_number(each) + code[each.end() :] for each in _NUMBER.finditer(code)
    ]
    if is_rule:
        pair, _, effect = code.partition(">")
        ways += ["", f"{pair}> {'stepBack' if 'kill' in effect else 'killSprite'}"]
    if flag := re.search(r"win=(True|False)", code):
        ways.append(code.replace(flag[0], f"win={flag[1] == 'False'}"))
    return ways


def faults(game, *, sprites=False):
    """Each line's number, with each faulty form of that line and the whole text that has it."""
    rows = game.text.split("\n")
    rules = {each.location.line for each in game.rules}
    others = [*game.terminations, *(game.types.values() if sprites else ())]
    for line in sorted(rules | {each.location.line for each in others} - {0}):
        for way in faults_of_line(rows[line - 1].partition("#")[0], line in rules):
            yield line, way.strip(), "\n".join([*rows[: line - 1], way, *rows[line:]])


def restyled(text):
    """Other comments, colours and spacing."""
    rows = ["# another header", ""]
    for row in text.split("\n"):
        code = re.sub(r"color=\w+", "color=PINK", row.partition("#")[0])
        margin = code[: len(code) - len(code.lstrip())]
        rows += [f"{margin * 2}{'   '.join(code.split())}  # a remark", ""]
    return "\n".join(rows)


def with_other_names(game, seed=0):
    """The text with meaningless names for every type that it defines, and the new names by the old."""
    defined = [name for name, each in game.types.items() if each.location.line]
    numbers = random.Random(seed).sample(range(100, 1000), len(defined))
    names = {name: f"t{number}" for name, number in zip(defined, numbers, strict=True)}
    word = re.compile(rf"(?<![\w/])(?<!img=)({'|'.join(map(re.escape, names))})(?![\w/=])")
    rows = []
    for row in game.text.split("\n"):
        # A level character may be spelt like a type.
        key = re.match(r"\s*\S\s+>|", row)[0]
        rows.append(key + word.sub(lambda found: names[found[1]], row[len(key) :]))
        if row.strip() == "LevelMapping":
            first = next(each for each in game.text.split("\n")[len(rows) :] if each.strip())
            margin = first[: len(first) - len(first.lstrip())]
            built_in = {"w": "wall", "A": "avatar"}
            rows[-1] += "".join(
                f"\n{margin}{character} > {names[name]}"
                for character, name in built_in.items()
                if name in names and not game.mappings[character].location.line
            )
    return "\n".join(rows), names
