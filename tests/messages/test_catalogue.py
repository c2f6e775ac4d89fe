import pickle
from collections import Counter
from string import Formatter

import pytest

from latentia.messages import DataError, FileError, FitError, LatentiaError, SettingsError, say
from latentia.messages.catalogue import catalogue, entries_in, wording_files


def fields(text):
    """The values that a sentence takes, also within other fields."""
    parsed = [(name, spec) for _, name, spec, _ in Formatter().parse(text) if name is not None]
    # A verb or a noun agrees with its number in one language alone.
    own = {name for name, spec in parsed if not name.startswith("--") and "|" not in spec}
    return own.union(*(fields(spec) for _, spec in parsed))


def test_every_entry_has_both_languages():
    odd = [code for code, entry in catalogue().items() if set(entry) - {"setting"} != {"en", "zh"}]

    assert odd == []
    assert all(all(entry.values()) for entry in catalogue().values())


def test_both_languages_use_the_same_fields():
    odd = [
        code for code, entry in catalogue().items() if fields(entry["en"]) != fields(entry["zh"])
    ]

    assert odd == []


def test_no_code_is_defined_in_two_files():
    counts = Counter(code for file in wording_files() for code, _ in entries_in(file))

    assert [code for code, count in counts.items() if count > 1] == []
    assert set(counts) == set(catalogue())


def test_values_are_quoted_and_joined_but_never_interpreted():
    assert "'{0}', 'b'" in say("collinear", columns=["{0}", "b"])
    assert "“{0}”、“b”" in say("collinear", "zh", columns=["{0}", "b"])
    assert "value -99," in say("constant-column", column="a", value=-99.0)


@pytest.mark.parametrize("kind", [LatentiaError, DataError, FileError, FitError, SettingsError])
def test_errors_survive_pickling(kind):
    error = kind("constant-column", column="年龄", value=3.0)

    copy = pickle.loads(pickle.dumps(error))

    assert type(copy) is kind
    assert (copy.finding, str(copy)) == (error.finding, str(error))
    assert copy.message("zh") == error.message("zh") != str(error)
