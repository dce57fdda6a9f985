from dataclasses import dataclass

import numpy as np
import pytest

from profiler import Array, Form, ProfilerError


@pytest.fixture(autouse=True)
def forget_the_kinds_defined_here(monkeypatch):
    monkeypatch.setattr(Form, "_classes", dict(Form._classes))


def first_release():
    @dataclass(frozen=True, eq=False)
    class Prices(Form, kind="test.prices"):
        cents: Array

    return Prices


def with_a_new_field():
    @dataclass(frozen=True, eq=False)
    class Prices(Form, kind="test.prices"):
        cents: Array
        currency: str = "CNY"

    return Prices


def in_units(fields):
    return {"amounts": fields["cents"] / 100}


def with_tax(fields):
    return {"amounts": fields["amounts"] * 2}


def with_migrations(*migrations):
    @dataclass(frozen=True, eq=False)
    class Prices(Form, kind="test.prices", migrations=migrations):
        amounts: Array

    return Prices


def test_a_new_field_takes_its_default_in_an_older_file():
    saved = first_release()(np.array([150])).to_arrays()
    opened = with_a_new_field().from_arrays(*saved)
    assert (opened.cents.tolist(), opened.currency) == ([150], "CNY")


def test_only_the_migrations_since_it_was_saved_are_run():
    first = first_release()(np.array([150])).to_arrays()
    second = with_migrations(in_units)(np.array([1.5])).to_arrays()
    newest = with_migrations(in_units, with_tax)
    for saved in (first, second, newest(np.array([3.0])).to_arrays()):
        assert newest.from_arrays(*saved).amounts.tolist() == [3.0]


def test_a_form_from_newer_code_asks_for_an_upgrade():
    saved = with_migrations(in_units, with_tax)(np.array([3.0])).to_arrays()
    with pytest.raises(ProfilerError, match=r"'test\.prices' is newer .* upgrade"):
        with_migrations(in_units).from_arrays(*saved)
    saved = with_a_new_field()(np.array([150])).to_arrays()
    with pytest.raises(ProfilerError, match=r"'test\.prices' is newer .* upgrade"):
        first_release().from_arrays(*saved)
