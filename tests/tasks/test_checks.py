import re
from dataclasses import replace

import numpy as np
import pytest

from profiler.io import read_table
from profiler.tasks import check_task, register_task


def failed(task_class, customers):
    try:
        check_task(register_task(task_class)(), customers, recipe="linear", fixed=["customer"])
    except AssertionError as error:
        return set(re.findall(r"^check_(\w+):", str(error), re.MULTILINE))
    return set()


def test_a_sound_task_passes(churn_class, customers):
    assert failed(churn_class, customers) == set()


def peeks_at_the_label(data, job):
    table = read_table(job.source).frame
    if "churned" in table:
        data.inputs["visits"] = (table["churned"] == "yes") * 1.0


def depends_on_the_row_before(data, job):
    data.inputs["visits"] = data.inputs["visits"].shift()


def knows_only_two_plans(data, job):
    data.inputs["plan"].map(lambda plan: {"basic": 0, "家庭": 1, "": 2}[plan])


def needs_every_month(data, job):
    data.inputs["months"].astype(int)


@pytest.mark.parametrize(
    ("fault", "check"),
    [
        (peeks_at_the_label, "label_unused"),
        (depends_on_the_row_before, "row_order"),
        (knows_only_two_plans, "unseen_categories"),
        (needs_every_month, "missing_values"),
    ],
)
def test_each_fault_fails_its_own_check(churn_class, customers, fault, check):
    class Faulty(churn_class):
        def read(self, job):
            data = super().read(job)
            fault(data, job)
            return data

    assert failed(Faulty, customers) == {check}


def test_what_does_not_survive_saving_is_caught(churn_class, customers):
    class Forgetful(churn_class):
        def fit(self, data, recipe, job):
            fit = super().fit(data, recipe, job)
            return replace(fit, model=replace(fit.model, extras={"pair": (1, 2)}))

        def tabulate(self, data, predictions, job):
            return super().tabulate(data, predictions, job).assign(x=str(job.model.extras["pair"]))

    assert failed(Forgetful, customers) == {"round_trip"}


@pytest.mark.parametrize(("ordered", "failures"), [(False, set()), (True, {"row_order"})])
def test_an_output_with_no_ids_must_keep_the_order(churn_class, customers, ordered, failures):
    class Nameless(churn_class):
        def tabulate(self, data, predictions, job):
            rows = super().tabulate(data, predictions, job)
            rows = rows.sort_values("churned_confidence") if ordered else rows
            return rows.assign(customer=np.arange(len(rows)))

    assert failed(Nameless, customers) == failures


@pytest.mark.parametrize("column", ["churned", "answer"])
def test_dropped_rows_are_caught_whatever_the_output_calls_the_target(
    churn_class, customers, column
):
    class Dropping(churn_class):
        def tabulate(self, data, predictions, job):
            rows = super().tabulate(data, predictions, job).rename(columns={"churned": column})
            return rows[(read_table(job.source).frame["plan"] != "").to_numpy()]

    assert failed(Dropping, customers) == {"missing_values"}


def test_a_shortlist_may_change_its_length(churn_class, customers):
    class Shortlist(churn_class):
        def tabulate(self, data, predictions, job):
            rows = super().tabulate(data, predictions, job)
            return rows.loc[rows["churned"] == "yes", ["customer"]]

    assert failed(Shortlist, customers) == set()
