"""Reading a learned graph, a map of names or a list of variables from a file."""

import json
import re
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import networkx as nx
import numpy as np

from counterplay._support.files import StrPath, read_text
from counterplay.errors import FileError, LimitError
from counterplay.rl.scoring import dagitty
from counterplay.rl.scoring.claims import Claim, Claims, claims_of_graph, claims_of_marks, claims_of_record
from counterplay.rl.scoring.matrices import claims_of_array
from counterplay.rl.scoring.tables import claims_of_table, rows_of

MAX_BYTES, _MAX_ARRAY_BYTES = 64 * 2**20, 512 * 2**20
_ARROW = re.compile(r"(?:[0-9]+\.\s+|[-*]\s+)?(\S.{0,300}?)\s*(<--?>?|--?>|→|\s[-o]-[-o>]\s)\s*(\S.*)")
_DOT = re.compile(r"^\s*(strict\s+)?(di)?graph\b[^{\n]*\s*\{", re.IGNORECASE | re.MULTILINE)
_GML = re.compile(r"^\s*graph\s*\[\s*(?:directed|multigraph|node|name|comment|label|id)\s", re.MULTILINE)
_FENCE = re.compile(r"^```.*", re.MULTILINE)
_JSON_SHAPES = 'a list of edges, such as [{"source": "action@t", "target": "avatar.position@t+1"}]'


def read_claims(path: StrPath, format: str | None, names: Sequence[str] | None) -> Claims:
    """`format` and `names` are for a matrix. Our exports keep the names of an array beside it."""
    if Path(path).suffix.lower() == ".npz":
        raise FileError(f"{path} is an archive of arrays: save the one to grade with numpy.save, as .npy")
    if Path(path).suffix.lower() != ".npy":
        return _from_text(path, format, names)
    if names is None and (beside := Path(path).with_name("names.json")).is_file():
        names = _exported_names(beside)
    return claims_of_array(read_array(Path(path)), names, format, str(path))


def _exported_names(path: Path) -> list[str] | None:
    document = _json(_text_of(path), str(path))
    return [str(name) for name in document] if isinstance(document, list) else None


def read_array(path: Path) -> np.ndarray:
    try:
        if path.stat().st_size > _MAX_ARRAY_BYTES:
            raise LimitError(f"{path} is larger than the limit of {_MAX_ARRAY_BYTES:,} bytes")
        # Mapping reads no pickles, and believes no header that claims more than the file holds.
        return np.array(np.lib.format.open_memmap(path, mode="r"))
    except OSError as error:
        raise FileError(f"cannot read {path}: {error.strerror}") from error
    except ValueError as error:
        raise FileError(f"{path} is not an array of numbers or text from numpy.save: {error}") from error


def _from_text(path: StrPath, format: str | None, names: Sequence[str] | None) -> Claims:
    """The contents tell the syntax, since learned graphs are saved under any name."""
    text, file, suffix = _text_of(path), str(path), Path(path).suffix.lower()
    start = text.lstrip()[:1]
    if not start:
        raise FileError(f"{file} is empty: a graph with no edges still has the header source,target")
    if start == "<":
        return _graphml(text.lstrip(), file)
    if start in "[{" or suffix == ".json":
        return _from_json(_json(text, file), file)
    if dagitty.OPENING.match(text):
        return dagitty.claims_of_dagitty(text, file)
    if (_GML.search(text) and not _DOT.search(text)) or suffix == ".gml":
        return _gml(text, file)
    if _DOT.search(text) or suffix in (".dot", ".gv"):
        return _dot(text, file)
    if text.lstrip().startswith("Graph Nodes:"):
        nodes, _, edges = text.partition("Graph Nodes:")[2].partition("Graph Edges:")
        return Claims(_arrows(edges.splitlines(), file), re.findall(r"[^;\s]+", nodes))
    lines = [line for line in text.splitlines() if line.strip() and not line.startswith("#")]
    if any("," not in line and _ARROW.fullmatch(line.strip()) for line in lines[:3]):
        return Claims(_arrows(lines, file))
    return claims_of_table(text, file, format, names)


def read_aliases(path: StrPath) -> dict[str, str]:
    """A JSON object, or rows of a learned name and the game's. A header maps nothing that is in use."""
    text = _text_of(path)
    if text.lstrip()[:1] in ("{", "[") or Path(path).suffix.lower() == ".json":
        document = _json(text, str(path))
        if not isinstance(document, dict) or not all(isinstance(v, str | None) for v in document.values()):
            raise FileError(f'{path} is not a map of names, such as {{"avatar_hp": "avatar.health"}}')
        return {name: meant or "" for name, meant in document.items()}
    aliases: dict[str, str] = {}
    rows = rows_of(text, str(path))
    # pandas writes its index first, under no heading.
    if rows and _is_indexed(rows[0][1]):
        rows = [(line, row[1:]) for line, row in rows[1:]]
    for line, row in rows:
        cells = row if len(row) > 1 else row[0].split("=")
        if len(cells) < 2:
            continue
        name, meant = cells[0].strip(), cells[1].strip()
        if aliases.setdefault(name, meant) != meant:
            raise FileError(f"{path}:{line}: {name} is mapped to both {aliases[name]} and {meant}")
    if not aliases:
        raise FileError(f"{path} maps no names: give a learned name and the game's in each row")
    return aliases


def _is_indexed(header: list[str]) -> bool:
    return len(header) > 2 and not header[0]


def read_names(path: StrPath) -> list[str]:
    """A JSON list, one name a line, or the header of a table."""
    text = _text_of(path)
    if text.lstrip().startswith("["):
        return [str(name) for name in _json(text, str(path))]
    rows = [row for _, row in rows_of("\n".join(text.split("\n", 10_000)[:10_000]), str(path))]
    return [name for row in (rows[:1] if rows and len(rows[0]) > 1 else rows) for name in row if name]


def _text_of(path: StrPath) -> str:
    """A language model's answer comes in a Markdown fence."""
    text = read_text(path, max_bytes=MAX_BYTES)
    pieces = _FENCE.split(text)
    if len(pieces) > 3:
        raise FileError(f"{path} has several fenced blocks: keep only one")
    return pieces[1] if len(pieces) == 3 else text


def _json(text: str, file: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise FileError(f"{file} is not valid JSON: {error}") from error


def _from_json(document: Any, file: str) -> Claims:
    claims, is_directed = Claims(), True
    if isinstance(document, dict):
        parts = {key.lower(): value for key, value in document.items()}
        if key := next((key for key in ("edges", "links") if key in parts), None):
            document, is_directed = parts[key], parts.get("directed") is not False
            nodes = parts["nodes"] if isinstance(parts.get("nodes"), list) else []
            names = (node.get("id", node.get("name")) if isinstance(node, dict) else node for node in nodes)
            claims.nodes = [name for name in names if isinstance(name, str)]
        elif document and all(isinstance(each, list) for each in document.values()):
            raise FileError(f"{file} does not say which names are causes: give {_JSON_SHAPES}")
    if not isinstance(document, list):
        raise FileError(f'{file} is not a graph: give {_JSON_SHAPES}, alone or under "edges"')
    for number, edge in enumerate(document, 1):
        where = f"{file}, edge {number}"
        if isinstance(edge, str):
            claims.edges += _arrows([edge], where)
            continue
        if isinstance(edge, list) and len(edge) == 2:
            edge = dict(zip(("source", "target"), edge, strict=True))
        if not isinstance(edge, dict):
            raise FileError(f"{where}: an edge is a pair of names, or has a source and a target")
        found = claims_of_record(edge, where)
        claims.extend(found if is_directed else found.undirected())
    return claims


def _arrows(lines: list[str], file: str) -> list[Claim]:
    edges = []
    for line in filter(None, map(str.strip, lines)):
        if not (found := _ARROW.fullmatch(line)):
            raise FileError(f"{file}: {line[:80]!r} is not an edge, such as a -> b")
        one, mark, other = found.groups()
        edges += claims_of_marks(one, "<" in mark, ">" in mark or mark == "→", other)
    return edges


def _graphml(text: str, file: str) -> Claims:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return claims_of_graph(nx.parse_graphml(text, force_multigraph=True))
    except (ParseError, nx.NetworkXError, ValueError, KeyError) as error:
        raise FileError(f"{file} is not valid GraphML: {error}") from error


def _gml(text: str, file: str) -> Claims:
    try:
        return claims_of_graph(nx.parse_gml(text, label=None))
    except (nx.NetworkXError, ValueError, TypeError, AttributeError, RecursionError) as error:
        raise FileError(f"{file} is not valid GML: {error}") from error


def _dot(text: str, file: str) -> Claims:
    import pygraphviz

    try:
        picture = pygraphviz.AGraph(string=text[found.start() :] if (found := _DOT.search(text)) else text)
    except ValueError as error:
        raise FileError(f'{file} is not valid DOT: quote each name, as in "a.b@t" -> "c.d@t+1"') from error
    graph = nx.MultiDiGraph()
    for node in picture.nodes():
        label = node.attr.get("label")
        graph.add_node(str(node), label=None if label == r"\N" else label)
    for edge in picture.edges():
        style = {name: value for name, value in edge.attr.items() if value}
        if "invis" in style.get("style", ""):
            continue
        drawn = style.get("dir", "forward" if picture.is_directed() else "none")
        left, right = (
            drawn in (way, "both") and style.get(end, "normal") not in ("none", "odot")
            for way, end in (("back", "arrowtail"), ("forward", "arrowhead"))
        )
        for claim in claims_of_marks(str(edge[0]), left, right, str(edge[1])):
            graph.add_edge(claim.source, claim.target, **style | {"is_directed": claim.is_directed})
    return claims_of_graph(graph)
