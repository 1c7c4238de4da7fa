"""Stepping worlds that each have a context of their own, and so their own level and interventions."""

from counterplay.ir.journal import FIRING, ROW
from counterplay.native.lowlevel import I32, I64, U8, Struct, fill, inline, native, real_difference
from counterplay.native.runtime import records as r
from counterplay.native.runtime.chance import mix, set_seed
from counterplay.native.runtime.memory import copy_world
from counterplay.native.runtime.play import play, restart

MIXED = Struct()
WORLDS, CONTEXTS, COUNT, STEP_LIMIT, CODES, SCRIPTS, SCRIPT_SIZE = (MIXED.add() for _ in range(7))
"""CODES are the actions to play. SCRIPTS, if given, receives them after any intervention, by tick."""
REWARDS, SCORES, OUTCOMES, STATUS, TICKS, FIRED, LINES = (MIXED.add() for _ in range(7))
"""FIRED, if given, has a flag for each world and each of LINES lines, set from the journal of firings."""

PLAYING, TERMINATED, TRUNCATED, FAULTED = range(4)


@inline
def _report(mixed: int, index: int) -> None:
    world, players = I64[WORLDS[mixed] + 8 * index], r.PLAYERS[I64[CONTEXTS[mixed] + 8 * index]]
    status = PLAYING
    if r.FAULT[world]:
        status = FAULTED
    elif r.ENDED[world] and not r.TRUNCATED[world]:
        status = TERMINATED
    elif r.ENDED[world] or r.TIME[world] >= STEP_LIMIT[mixed]:
        status = TRUNCATED
    U8[STATUS[mixed] + index], I32[TICKS[mixed] + 4 * index] = status, r.TIME[world]
    for player in range(players):
        place = index * players + player
        I32[OUTCOMES[mixed] + 4 * place] = I32[world + r.OUTCOME.offset + 4 * player]
        I64[SCORES[mixed] + 8 * place] = I64[world + r.SCORE.offset + 8 * player]


@native
def report(mixed: int, index: int) -> None:
    _report(mixed, index)


@native
def begin(mixed: int, index: int, seed: int) -> int:
    """Start an episode, in a world of its context's level or an empty slot. False if memory is out."""
    if not restart(I64[CONTEXTS[mixed] + 8 * index], WORLDS[mixed] + 8 * index, seed, False):
        return False
    _report(mixed, index)
    return True


@inline
def _note_firings(context: int, flags: int, lines: int) -> None:
    rows = context + r.JOURNAL.offset
    for row in range(r.DATA[rows], r.DATA[rows] + 8 * r.LENGTH[rows], 8 * ROW):
        if I64[row] == FIRING and 0 <= I64[row + 16] < lines:
            U8[flags + I64[row + 16]] = True


@native
def step_playing(mixed: int) -> None:
    """One tick in each world that is PLAYING. The others get a reward of 0."""
    lines = LINES[mixed] if FIRED[mixed] else 0
    fill(FIRED[mixed], 0, COUNT[mixed] * lines)
    for index in range(COUNT[mixed]):
        context, slot = I64[CONTEXTS[mixed] + 8 * index], WORLDS[mixed] + 8 * index
        players, world = r.PLAYERS[context], I64[slot]
        score, second_score = r.SCORE[world], r.SECOND_SCORE[world]
        if U8[STATUS[mixed] + index] == PLAYING:
            place = r.TIME[world] * players
            is_recorded = SCRIPTS[mixed] and 0 <= place < SCRIPT_SIZE[mixed]
            record = SCRIPTS[mixed] + index * SCRIPT_SIZE[mixed] + place if is_recorded else 0
            r.JOURNALING[context] = FIRING if lines else 0
            play(context, slot, CODES[mixed] + index * players, 1, record)
            _note_firings(context, FIRED[mixed] + index * lines, lines)
            r.JOURNALING[context] = r.LENGTH[context + r.JOURNAL.offset] = 0
            _report(mixed, index)
        world, rewards = I64[slot], REWARDS[mixed] + 8 * players * index
        I64[rewards] = real_difference(r.SCORE[world], score)
        if players > 1:
            I64[rewards + 8] = real_difference(r.SECOND_SCORE[world], second_score)


@native
def branch(mixed: int, source: int, fresh_noise: int) -> int:
    """Fill `mixed` with copies of each world of `source` in turn. False if memory is out.

    Unless `fresh_noise` is 0, it seeds new luck for each copy.
    """
    copies = COUNT[mixed] // COUNT[source]
    for index in range(COUNT[mixed]):
        original, slot = 8 * (index // copies), WORLDS[mixed] + 8 * index
        if not copy_world(slot, I64[WORLDS[source] + original]):
            return False
        I64[CONTEXTS[mixed] + 8 * index] = I64[CONTEXTS[source] + original]
        if fresh_noise:
            set_seed(I64[slot], mix(mix(fresh_noise) + index) >> 11, False)
        _report(mixed, index)
    return True
