import pytest

from counterplay.vgdl import ActionFile, format_action_file, read_action_file

ONE = "-5 1 2.0 1\nACTION_UP\nACTION_USE\n"
TWO = "7 0\n1.0 -2.0 \n0 1 \nACTION_LEFT ACTION_NIL \n"


def test_both_forms():
    one = ActionFile(-5, (True,), (2.0,), 1, (("UP",), ("USE",)))
    two = ActionFile(7, (False, True), (1.0, -2.0), 0, (("LEFT", "NIL"),))
    for text, record in ((ONE, one), (TWO, two)):
        assert read_action_file(text).unwrap() == record
        assert format_action_file(record) == text


def test_the_references_own_files_are_written_back_unchanged(shared):
    files = sorted((shared / "gvgai/replays").glob("*.txt"))
    assert len(files) == 10
    for file in files:
        record = read_action_file(file.read_text()).unwrap()
        assert format_action_file(record) == file.read_text()
        assert len(record.actions) == record.last_tick + 1


@pytest.mark.parametrize("text", [ONE, TWO])
@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: f"\n{text}\n\n",
        lambda text: text.replace(" ", "\t ").lower(),
        lambda text: text.replace("ACTION_", ""),
        lambda text: text.replace(" ACTION_NIL", ""),
    ],
)
def test_variants(text, change):
    assert read_action_file(change(text)).unwrap() == read_action_file(text).unwrap()


@pytest.mark.parametrize("action", ["ACTION_UPP", "", "ACTION_UP ACTION_UP"])
def test_only_lenient_plays_an_unknown_action_as_nil(found, action):
    text = ONE.replace("ACTION_UP", action)
    assert found(read_action_file(text)) == [("error", "unknown-action", 2)]
    assert read_action_file(text, lenient=True).unwrap().actions == (("NIL",), ("USE",))


@pytest.mark.parametrize("header", ["ACTION_UP", "1 2", "1 2 3.0 4", "1 1 2,5 4", "4294967296 1 2.0 1"])
def test_a_bad_header(found, header):
    assert found(read_action_file(f"{header}\nACTION_UP\n")) == [("error", "bad-header", 1)]
