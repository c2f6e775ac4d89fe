import runpy

from latentia.messages.stops import acceptable

from support import ROOT


def test_the_page_of_settings_is_what_they_declare():
    script = runpy.run_path(str(ROOT / "scripts/settings_page.py"))

    assert script["PAGE"].read_text(encoding="utf-8") == script["text"]()


def test_the_table_of_stops_has_every_code_that_can_be_accepted():
    page = (ROOT / "docs/study-file.md").read_text(encoding="utf-8")

    assert [code for code in acceptable() if f"`{code}`" not in page] == []


def test_no_help_text_splits_its_row():
    for section in (ROOT / "docs/settings.md").read_text(encoding="utf-8").split("\n## ")[1:]:
        assert len({line.count("|") for line in section.splitlines() if line.startswith("|")}) == 1
