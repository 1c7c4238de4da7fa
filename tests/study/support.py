"""A second source of twin environments, small enough to plant faults in, and subjects for it."""

import json
import shutil
import sqlite3
import zlib
from contextlib import closing
from pathlib import Path

from counterplay.llm import Reply
from counterplay.study import (
    Dataset,
    Environment,
    Equivalence,
    Question,
    StateTruth,
    Text,
    Truth,
    analyse,
    collect,
    register,
    unseal,
)

ARMS = ("A0", "A0p", "A1", "A2", "A3")
CALLS_IN_A_PAIR = 2 * (4 + 2 * len(ARMS))


def lamps(pairs, *, families=None, mark="", equal=True):
    """In twin a the switch lights the lamp; in twin b a timer drives both. `mark` leaks into twin b."""
    environments, truths = [], {}
    for pair in range(pairs):
        for twin, label, effect in (("a", "A", "lights"), ("b", "B", "stays dark")):
            name = f"e{len(environments)}"
            seen = f"Lamp {pair} {effect} when the switch is pressed."
            text = Text(
                passive=f"Lamp {pair} was lit whenever its switch was down.{mark if twin == 'b' else ''}",
                additions={
                    "A0p": "The lamp has a green shade.",
                    "A1": f"Wiring: {seen}",
                    "A2": f"Trials: {seen}",
                },
                queries=(Question(text="What does pressing do?", a="lights it", b="nothing"),),
                states=(Question(text="The switch is down. And the lamp?", a="lit", b="dark"),),
                experiments={"switch": {"down": (seen,) * 4, "up": ("Nothing happens.",) * 4}},
                prose=" ".join(f"lamp{pair}-{number}" for number in range(10)),
            )
            environments.append(Environment(id=name, group=f"g{pair}", texts={"neutral": text}))
            truths[name] = Truth(
                kind="twin",
                family=f"L{pair % (families or pairs)}",
                twin=twin,
                labels=dict.fromkeys(ARMS, (label,)),
                states=(StateTruth(label="A", bayes=1, majority=0.5),),
            )
    report = [
        Equivalence(group=f"g{pair}", equal_distributions=equal, smallest_gap=1) for pair in range(pairs)
    ]
    return Dataset("lamps and switches", environments, truths, report, entropy=7)


def answer(letter, confidence=80):
    return json.dumps({"answer": letter, "confidence": confidence})


def sensible(prompt):
    if "Choose one variable" in prompt:
        return '{"variable": "switch", "value": "down"}'
    if "canary" in prompt:
        return "I have not seen it."
    if "And the lamp?" in prompt or "lights when" in prompt:
        return answer("A")
    return answer("B" if "stays dark" in prompt else "C")


def wavering(request):
    """Errs now and then, and always alike on the same prompt."""
    prompt = question_of(request)
    luck = zlib.crc32(prompt.encode())
    if "Question:" not in prompt:
        return sensible(prompt)
    if luck % 11 == 0 and not request.history:
        return "Let me think."
    return answer(json.loads(sensible(prompt))["answer"] if luck % 7 else "A", 50 + luck % 50)


def restored(name, folder):
    """A stored sample, whose database is kept as SQL."""
    shutil.copytree(Path(__file__).with_name("samples") / name, folder)
    with closing(sqlite3.connect(folder / "responses.sqlite")) as database:
        database.executescript((folder / "responses.sql").read_text("utf-8"))
    return folder


def question_of(request):
    return request.history[0].text if request.history else request.prompt


class Model:
    """`respond(request)` gives a text or a whole reply, or raises."""

    name = "cmd:stand-in"

    def __init__(self, respond=lambda request: sensible(question_of(request)), version="v1"):
        self.respond, self.version, self.requests = respond, version, []

    def complete(self, request):
        self.requests.append(request)
        reply = self.respond(request)
        return reply if isinstance(reply, Reply) else Reply(reply, version=self.version)


def collected(study, model=None, subject="cmd:stand-in", **options):
    (run,) = register(study, [subject])
    return collect(study, run, model or Model(), **options)


def report_of(study, model=None, subject="cmd:stand-in"):
    collected(study, model, subject)
    unseal(study, provisional=True)
    return analyse(study)


def sql(study, statement):
    with closing(sqlite3.connect(study.folder / "responses.sqlite")) as database, database:
        return database.execute(statement).fetchall()
