"""A study's report as one self-contained HTML page."""

import base64
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2

from counterplay._support.files import read_text
from counterplay.study.report import tables
from counterplay.study.report.figures import figures

_TEMPLATE = Path(__file__).with_name("page.html.j2")


def study_page(report: Mapping[str, Any]) -> str:
    """The page for a document from `counterplay.study.analyse`."""
    images = {
        run["name"]: {
            name: f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"
            for name, svg in figures(run, report["thresholds"]).items()
        }
        for run in report["runs"]
    }
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    return environment.from_string(read_text(_TEMPLATE)).render(
        report=report, images=images, tables=tables, all_scripted=all(map(tables.is_scripted, report["runs"]))
    )
