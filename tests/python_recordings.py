"""The recordings of py-vgdl and infer-vgdl, and how one is replayed given its `choices`."""

import warnings
from collections import Counter, defaultdict

from recordings import GVGAI

import counterplay as cp
from counterplay.engine.actions import encode_actions
from counterplay.engine.state import State
from counterplay.engine.timeline import Cursor, Setting
from counterplay.ir import journal, noise
from counterplay.ir import nodes as ir
from counterplay.ir.edits import Forcing

PYVGDL = GVGAI.with_name("pyvgdl")


def model_of(header, folder=PYVGDL, **options):
    with warnings.catch_warnings(action="ignore", category=cp.VgdlWarning):
        games = folder / "games"
        return cp.compile(
            games / header["game"], games / header["level"], dialect=header["dialect"], **options
        )


def first_difference(model, lines):
    """What first differs from a recording, in words, or None. Reals must agree to the last bit."""
    cursor, expected, checked = Cursor(model, Setting(0)), {}, {}
    cursor.context.keep_journal(journal.DRAW | journal.FIRING)
    state = State(model, cursor.save(), {})
    for line in lines:
        if line["t"]:
            state = _step(model, cursor, state, line)
        expected |= {row[0]: row for row in line["set"]}
        for number in (*(row[0] for row in line["set"]), *line["del"]):
            checked.pop(number, None)
        for number in line["del"]:
            del expected[number]
        for s in [s for s in state.sprites if checked.get(s.id) is not s]:
            got = [s.id, s.type, s.x, s.y, *s.orientation, s.speed, s.health, s.resources]
            if got != (wanted := expected.get(s.id)) or repr(got[4:7]) != repr(wanted[4:7]):
                return f"t={line['t']}: {got} should be {wanted}; {line.get('events')}"
            checked[s.id] = s
        summary = len(state.sprites), list(state.scores), list(state.outcomes), state.ended
        if summary != (wanted := (len(expected), line["score"], line["winner"], line["ended"])):
            return f"t={line['t']}: {summary} should be {wanted}; {line.get('events')}"
    return None


def _step(model, cursor, before, line):
    """One tick. A draw can lead to others, so it is played again until every draw is as recorded."""
    script, forcings, known = encode_actions(line["actions"], 1), {}, {}
    if line["choices"]:
        reader = model.machine.layout.sprite.reader(["id", "lineage"])
        rows = (row for kind in model.machine.kinds if kind.is_sprite for row in before.rows(kind, reader))
        known = {row[reader.places["lineage"]]: row[reader.places["id"]] for row in rows}
    for _ in range(len(line["choices"]) + 2):
        cursor.restart(Setting(0, forcings=tuple(forcings.values())), before)
        cursor.context.play(cursor.worlds, 0, script)
        wrong = {
            each.address: each for each in _corrections(model, cursor.context.take_journal(), known, line)
        }
        if wrong.items() <= forcings.items():
            break
        forcings |= wrong
    model.compiled.raise_fault(cursor.save())
    return State(model, cursor.save(), {})


def _corrections(model, rows, known, line):
    recorded, made, ids = defaultdict(list), Counter(), dict(known)
    for number, what, outcome in line["choices"]:
        recorded[number, what].append(outcome)
    lineages = {number: lineage for lineage, number in known.items()}
    rows = rows.tolist()
    for sort, _, _, first, second, first_id, second_id in rows:
        if sort == journal.FIRING:
            lineages |= {first_id: first & noise.MASK, second_id: second & noise.MASK}
    for sort, tick, index, owner, partner, value, option in rows:
        if sort == journal.FIRING:
            ids[owner & noise.MASK] = value
        if sort != journal.DRAW:
            continue
        site = model.sites.all[index]
        key = ids.get(owner & noise.MASK), site.label.rstrip("0123")
        outcomes, made[key] = recorded[key][made[key] :], made[key] + 1
        if not outcomes:
            continue
        if site.among_sprites:
            choice, agrees = lineages.get(outcomes[0], option), value == outcomes[0]
        else:
            choice = int(outcomes[0]) if site.law is ir.Law.FLIP else site.labels.index(str(outcomes[0]))
            agrees = value == choice
        if not agrees:
            yield Forcing(noise.address(site.key, owner, partner, tick), choice)
