"""The stable code of each diagnostic. docs/diagnostics.md explains them."""

from enum import StrEnum


class Code(StrEnum):
    # The file as a whole
    UNREADABLE_FILE = "unreadable-file"
    EMPTY_FILE = "empty-file"
    WRONG_FILE = "wrong-file"
    PAST_LIMIT = "past-limit"
    TOO_MANY_FAULTS = "too-many-faults"
    BYTE_ORDER_MARK = "byte-order-mark"
    FENCE = "fence"
    PASTED_CHARACTER = "pasted-character"
    PY_VGDL = "py-vgdl"
    PY_VGDL_ONLY = "py-vgdl-only"
    DIALECT = "dialect"
    EMPA = "empa"
    LOG_LIMIT = "log-limit"

    # Lines and sections
    BAD_ROOT = "bad-root"
    HASH_LINE = "hash-line"
    TAB_INDENT = "tab-indent"
    UNEVEN_INDENT = "uneven-indent"
    OVER_INDENTED = "over-indented"
    OUTSIDE_SECTION = "outside-section"
    MISPLACED_SECTION = "misplaced-section"
    UNKNOWN_SECTION = "unknown-section"
    MISSING_SECTION = "missing-section"
    MISSING_ARROW = "missing-arrow"
    STRAY_WORD = "stray-word"

    # Parameters
    EMPTY_VALUE = "empty-value"
    UNKNOWN_PARAMETER = "unknown-parameter"
    UNREAD_PARAMETER = "unread-parameter"
    MISSING_PARAMETER = "missing-parameter"
    REPEATED_PARAMETER = "repeated-parameter"
    TYPE_FOR_STYPE = "type-for-stype"
    WRONG_KIND = "wrong-kind"
    BAD_VALUE = "bad-value"
    UNDEFINED_TYPE = "undefined-type"
    BAD_SETTING = "bad-setting"
    DRAWN_SETTING = "drawn-setting"

    # Sprite types
    UNKNOWN_CLASS = "unknown-class"
    MISSING_CLASS = "missing-class"
    FATAL_CLASS = "fatal-class"
    MASKED_CLASS = "masked-class"
    DEFINED_TWICE = "defined-twice"
    SPAWNS_ITSELF = "spawns-itself"

    # Rules, mappings and terminations
    BAD_RULE = "bad-rule"
    UNKNOWN_EFFECT = "unknown-effect"
    RUNS_EARLIER = "runs-earlier"
    NOT_A_RESOURCE = "not-a-resource"
    LONG_KEY = "long-key"
    UNKNOWN_TERMINATION = "unknown-termination"

    # Levels
    LEVEL_MARGIN = "level-margin"
    CUT_ROW = "cut-row"
    UNEVEN_ROW = "uneven-row"
    EMPTY_ROW = "empty-row"
    UNMAPPED_CHARACTER = "unmapped-character"
    WIDE_CHARACTER = "wide-character"
    AVATAR_COUNT = "avatar-count"
    SPRITE_LIMIT = "sprite-limit"

    # Findings from the causal model
    NO_WIN = "no-win"
    NO_INFLUENCE = "no-influence"
    UNREACHABLE_LIMIT = "unreachable-limit"
    ENDS_AT_ONCE = "ends-at-once"
    NIL_WINS = "nil-wins"
    DEAD_RULE = "dead-rule"
    NEVER_APPEARS = "never-appears"
    NEVER_GIVEN = "never-given"
    WALLED_OFF = "walled-off"
    DEAD_END = "dead-end"
    FAULT_IN_PLAY = "fault-in-play"

    # Action files
    BAD_HEADER = "bad-header"
    UNKNOWN_ACTION = "unknown-action"
