"""Graphs in DAGitty's text, which pgmpy reads and writes."""

import re
from itertools import product

from counterplay.errors import FileError
from counterplay.rl.scoring.claims import Claims, claims_of_marks

OPENING = re.compile(r"\s*(?:dag|pdag|mag|pag)\s*\{")
_TOKEN = re.compile(
    r"""(?P<attributes>\[(?:"[^"]*"|[^]"])*\] | \w+\s*=\s*(?:"[^"]*"|\S+))
    | (?P<arrow><->|<-@|@->|@-@|@--|--@|<-|->|--)
    | "(?P<quoted>[^"]*)"
    | (?P<name>[\w.]+)
    | (?P<other>[^\s;,])""",
    re.VERBOSE,
)


def claims_of_dagitty(text: str, file: str) -> Claims:
    """Arrows may be chained, and join groups in braces: `a -> {b c} <- d`."""
    claims, arrow = Claims(), ""
    before: list[str] = []
    groups: list[tuple[list[str], str, int]] = []
    for token in _TOKEN.finditer(text, text.index("{")):
        if token["attributes"]:
            continue
        if token["arrow"] and before and not arrow:
            arrow = token["arrow"]
            continue
        if token[0] == "{":
            groups.append((before, arrow, len(claims.nodes)))
            before, arrow = [], ""
            continue
        if token[0] == "}" and groups and not arrow:
            before, arrow, start = groups.pop()
            ends = claims.nodes[start:]
        elif (name := token["quoted"] or token["name"]) and groups:
            ends = [name]
            claims.nodes.append(name)
        else:
            raise FileError(f"{file} is not valid DAGitty at {token[0][:80]!r}: quote each name")
        for one, other in product(before, ends) if arrow else ():
            claims.edges += claims_of_marks(one, "<" in arrow, ">" in arrow, other)
        before, arrow = ends, ""
    if groups:
        raise FileError(f"{file} is not valid DAGitty: a brace is never closed")
    return claims
