import pickle
from collections import Counter
from string import Formatter

import pytest

from latentia.messages import DataError, FileError, FitError, LatentiaError, SettingsError, say
from latentia.messages.catalogue import catalogue, entries_in, entry_of, wording_files


def fields(text, optional=True):
    """The values that a sentence takes, also within other fields.

    A language may do without the noun, and without the agreement of a word with its number.
    """
    parsed = [(name, spec) for _, name, spec, _ in Formatter().parse(text) if name is not None]
    needed = (name for name, spec in parsed if optional or (name != "noun" and "|" not in spec))
    own = {name for name in needed if not name.startswith("--")}
    return own.union(*(fields(spec, optional) for _, spec in parsed))


def test_every_entry_has_both_languages():
    odd = [code for code, entry in catalogue().items() if set(entry) - {"setting"} != {"en", "zh"}]

    assert odd == []
    assert all(all(entry.values()) for entry in catalogue().values())


def test_both_languages_use_the_same_fields():
    odd = [
        code
        for code, entry in catalogue().items()
        for one, other in [("en", "zh"), ("zh", "en")]
        if fields(entry[one], optional=False) - fields(entry[other])
    ]

    assert odd == []


def test_no_code_is_defined_in_two_files():
    counts = Counter(code for file in wording_files() for code in entries_in(file))

    assert [code for code, count in counts.items() if count > 1] == []
    assert set(counts) == set(catalogue())


def test_values_are_quoted_and_joined_but_never_interpreted():
    assert "'{0}', 'b'" in say("collinear", columns=["{0}", "b"])
    assert "“{0}”、“b”" in say("collinear", "zh", columns=["{0}", "b"])
    assert "value -99," in say("constant-column", column="a", value=-99.0)


def test_pairs_of_numbered_names_do_not_read_as_ranges():
    values = {"count": 2, "pairs": [["1、态度1", "2、态度2"], ["a", "{0}"]]}

    assert "'1、态度1' with '2、态度2', 'a' with '{0}'." in say("local-dependence", **values)
    assert "“1、态度1”与“2、态度2”、“a”与“{0}”" in say("local-dependence", "zh", **values)
    assert "'a' with 'b', …:" in say("factors-undefined", pairs=[["a", "b"], "…"])


@pytest.mark.parametrize("kind", [LatentiaError, DataError, FileError, FitError, SettingsError])
def test_errors_survive_pickling(kind):
    error = kind("constant-column", column="年龄", value=3.0)

    copy = pickle.loads(pickle.dumps(error))

    assert type(copy) is kind
    assert (copy.finding, str(copy)) == (error.finding, str(error))
    assert copy.message("zh") == error.message("zh") != str(error)


def test_every_entry_is_found_without_parsing_all_files():
    assert [code for code, entry in catalogue().items() if entry_of(code, "") != entry] == []
