import runpy
from pathlib import Path


def test_the_reference_page_is_what_the_mechanisms_generate():
    tool = runpy.run_path(str(Path(__file__).parents[2] / "tools" / "make_reference.py"))
    assert tool["PAGE"].read_text(encoding="utf-8") == tool["reference"](), "run tools/make_reference.py"
    assert tool["PYTHON_PAGE"].read_text(encoding="utf-8") == tool["python_reference"]()
