"""The committed validation page is complete, and a few of its cases still give its numbers."""

import re

import pytest

from support import needs_shared, reference_cases
from validation_page import PAGE, TABLES, block, cases_of, label, rows_of

pytestmark = needs_shared

NUMBER = re.compile(r"−?\d+\.\d+")


def printed(table):
    text = block(table).search(PAGE.read_text(encoding="utf-8"))[2]
    header, _, *rows = (line.strip("| ").split(" | ") for line in text.splitlines())
    return [dict(zip(header, row, strict=True)) for row in rows]


def test_every_reference_case_is_on_the_page():
    shown = {
        name
        for table in TABLES
        for name in cases_of(table)
        if label(name) in {row["Case"] for row in printed(table)}
    }

    # The folder also holds references for models that latentia does not have.
    kinds = "lpa", "lca", "efa", "irt", "ppca", "mfa"
    assert shown == {case.id for kind in kinds for case in reference_cases(f"{kind}_*")}


@pytest.mark.parametrize(
    ("table", "name"),
    [
        ("mplus-profiles", "lpa_mplus_pisa500_equal_zero"),
        ("links", "lca_mplus_cheating_r3step"),
        ("mclust", "lpa_mclust_iris_eei"),
        ("polca", "lca_polca_carcinoma"),
        ("mirt", "irt_lsat7_2pl"),
        ("factors", "efa_holzinger_3"),
    ],
)
def test_the_numbers_are_current(table, name):
    """If this fails after a deliberate change, run ``python tests/validation_page.py``."""
    rows = [row for row in printed(table) if row["Case"] == label(name)]

    for old, new in zip(rows, rows_of(table, name, cases_of(table)[name]), strict=True):
        for column, cell in new.items():
            assert NUMBER.sub("#", cell) == NUMBER.sub("#", old[column])
            for a, b in zip(NUMBER.findall(cell), NUMBER.findall(old[column]), strict=True):
                # Another machine may round the last digit the other way.
                assert abs(last_digits(a) - last_digits(b)) <= 1, (column, cell, old[column])


def last_digits(number):
    return int(number.replace("−", "-").replace(".", ""))
