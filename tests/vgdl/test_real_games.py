"""GVGAI's own games, files from public repositories, and seeded slips in both."""

import json

import pytest
from mutation import mutate_game, mutate_level

from counterplay.vgdl import read_level

# What wild/README.md names in each file, as (code, line). Every other file must have no diagnostics.
WILD_FAULTS = {
    "investdie": [("unknown-effect", 37)],
    "iceandfire": [("undefined-type", 32), ("unmapped-character", 2)],
    "hunger-games": [("unknown-parameter", 122), ("unknown-parameter", 190)],
    "zelda": [("py-vgdl", 1)],
    "gapworld": [("unknown-class", 5)],
    "closing_gates": [("py-vgdl", 6), ("unknown-parameter", 6), ("unknown-parameter", 26)],
    "corridor": [("py-vgdl-only", 24), ("missing-arrow", 30), ("unmapped-character", 2), ("log-limit", 1)],
    "lightthefuse": [("tab-indent", 2), ("missing-arrow", 51), ("py-vgdl-only", 23)],
    "expt_preconditions": [("py-vgdl", 1), ("undefined-type", 11), ("tab-indent", 28)],
    "expt_antagonist": [("undefined-type", 26), ("py-vgdl-only", 4), ("wrong-kind", 9), ("tab-indent", 43)],
    "sintax_error": [("missing-arrow", 3), ("missing-section", 1)],
    "lander_vgdl_deepseek": [("unknown-parameter", 12)],
    "artillery_generated_vgdl_phi3.5": [
        ("unknown-class", 6),
        ("unknown-effect", 8),
        ("unknown-effect", 11),
        ("undefined-type", 12),
        ("long-key", 19),
    ],
    "defender_qwen3-8b_scm_ctx4": [("not-a-resource", 30), ("unknown-effect", 31), ("unknown-parameter", 34)],
    "portals_qwen3-8b_scm_ctx2": [("unknown-class", 4), ("unknown-effect", 31), ("long-key", 16)],
    "lasers2_qwen3-8b_nonscm_ctx0": [("bad-root", 1)],
}
WILD_THAT_CRASH_THE_REFERENCE = {
    *("iceandfire", "gapworld", "lightthefuse", "expt_antagonist"),
    *("portals_qwen3-8b_scm_ctx2", "lasers2_qwen3-8b_nonscm_ctx0"),
}


def games_in(folder):
    return sorted(path for path in folder.glob("*/*.txt") if "_lvl" not in path.name)


def levels_of(game):
    return sorted(game.parent.glob(f"{game.stem}_lvl*.txt"))


@pytest.fixture
def diagnose(read):
    def diagnostics(game_text, level_text, lenient=False):
        game = read(game_text, lenient=lenient)
        if game.value is None:
            assert game.errors
            return game.diagnostics
        return game.diagnostics + read_level(level_text, game.value, lenient=lenient).diagnostics

    return diagnostics


def has_error(diagnostics):
    return any(d.severity == "error" for d in diagnostics)


def test_shipped_games_read_the_same_strictly_with_few_warnings(shared, read):
    paths = games_in(shared / "gvgai/games")
    assert len(paths) >= 189
    refused, logging, differing_levels, warnings = [], {}, [], []
    for path in paths:
        strict, game = read(path.read_text()), read(path.read_text(), lenient=True).unwrap()
        warnings.append(len(strict.warnings))
        if strict.errors or strict.value != game:
            refused.append(path.stem)
        if logged := game.logged + sum(t.logged for t in game.types.values() if t.name in game.type_order):
            logging[path.stem] = logged
        for level in levels_of(path):
            text = level.read_text()
            if read_level(text, game).unwrap() != read_level(text, game, lenient=True).unwrap():
                differing_levels.append(level.stem)
    assert refused == ["invest"]
    assert logging == {"invest": 1, "pong": 1, "sistersavior": 1, "waferthinmints": 1}
    # It ends in a blank line, which only the reference counts as a row. The row lies outside the walls.
    assert differing_levels == ["realsokoban_lvl1"]
    assert max(warnings) <= 4
    assert sum(warnings) < len(paths) / 3


def test_wild_files_get_the_faults_that_are_known_of_them(shared, diagnose):
    paths = games_in(shared / "wild")
    assert len(paths) == 21
    for path in paths:
        texts = path.read_text(), levels_of(path)[0].read_text()
        reported = {(d.code, d.location.line) for d in diagnose(*texts)}
        expected = set(WILD_FAULTS.get(path.stem, ()))
        assert reported >= expected if expected else not reported, path.stem
        crashes = path.stem in WILD_THAT_CRASH_THE_REFERENCE
        assert has_error(diagnose(*texts, lenient=True)) == crashes, path.stem


def test_model_written_games_are_judged_as_the_reference_finds_them(shared, diagnose):
    attempts = [json.loads(line) for line in (shared / "wild/model-written.jsonl").read_text().splitlines()]
    assert len(attempts) == 125
    for attempt in attempts:
        texts, verdict = (attempt["game"], attempt["level"]), attempt["reference_engine"]
        strict = diagnose(*texts)
        assert all(d.location.line or d.code in ("empty-file", "too-many-faults") for d in strict)
        if verdict == "crashes":
            assert has_error(strict), attempt["name"]
        else:
            assert not has_error(diagnose(*texts, lenient=True)), attempt["name"]
            assert not has_error(strict) if verdict == "runs" else strict, attempt["name"]


@pytest.mark.parametrize("lenient", [False, True])
def test_mutated_files_never_raise_and_every_fault_points_into_its_line(shared, diagnose, lenient):
    paths = [path for path in games_in(shared / "gvgai/games") + games_in(shared / "wild") if levels_of(path)]
    verdicts = set()
    for seed, path in enumerate(paths * 2):
        game = mutate_game(path.read_text(), seed, edits=4)
        level = mutate_level(levels_of(path)[0].read_text(), seed)
        diagnostics = diagnose(game, level, lenient)
        verdicts.add(has_error(diagnostics))
        for found in diagnostics:
            at, lines = found.location, (game if found.location.file == "<game>" else level).split("\n")
            assert at.line == 0 or lines[at.line - 1] == at.text, (path.stem, seed)
            assert at.column <= len(at.text) + 1
            assert found.message in str(found) or not found.message.isprintable()
    assert verdicts == {True, False}
