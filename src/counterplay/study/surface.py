"""Writing drawn records and questions in one wording."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from counterplay.study.dataset import Question
from counterplay.study.families import FLIP, Query
from counterplay.study.wording import Term, Wording

Row = Mapping[str, int]
# The variable that was set, and the record that followed.
Trial = tuple[str, Row]


@dataclass(frozen=True)
class Surface:
    """The names, value labels and column order that a pair's twins share."""

    words: Wording
    terms: Mapping[str, Term]
    columns: Sequence[str]

    def passive(self, rows: Sequence[Row], coin: str | None) -> str:
        lines = [self.words.say("system", count=len(self.columns), flip=FLIP)]
        if coin is not None:
            lines.append(self.words.say("coin", variable=self.terms[coin].name))
        return "\n".join([*lines, self.words.say("records", count=len(rows)), self.table(rows)])

    def table(self, rows: Iterable[Row]) -> str:
        return "\n".join([self._header(), *map(self._row, rows)])

    def trials(self, sentence: str, trials: Sequence[Trial]) -> str:
        lines = [
            self.words.say(sentence, count=len(trials)),
            f"{self.words.say('set_column')} {self._header()}",
        ]
        return "\n".join([*lines, *(f"{self.terms[cause].name} {self._row(row)}" for cause, row in trials)])

    def query(self, query: Query, options: Sequence[float]) -> Question:
        cause, effect = self.terms[query[0]], self.terms[query[2]]
        setting, value = cause.values[query[1]], effect.values[query[3]]
        text = self.words.say("query", cause=cause.name, setting=setting, effect=effect.name, value=value)
        return Question(text=text, a=f"{options[0]:.2f}", b=f"{options[1]:.2f}")

    def state(self, row: Row, target: str, first: int) -> Question:
        known = self.words.say("and").join(
            self.words.say(
                "is", variable=self.terms[column].name, value=self.terms[column].values[row[column]]
            )
            for column in self.columns
            if column != target
        )
        term = self.terms[target]
        text = self.words.say("state", known=known, target=term.name)
        return Question(text=text, a=term.values[first], b=term.values[1 - first])

    def _header(self) -> str:
        return " ".join(self.terms[column].name for column in self.columns)

    def _row(self, row: Row) -> str:
        return " ".join([self.terms[column].values[row[column]] for column in self.columns])
