import json
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from profiler import ProfilerError, get_task, limits, load
from profiler.profiling.analysis.evidence import explain_user
from profiler.serve import create_app, messages

GIRL = ["口红色号", "连衣裙新款", "作业答案"]


@pytest.mark.parametrize("options", [{}, {"probabilities": True}, {"min_precision": 0.7}])
def test_a_batch_gets_the_rows_of_predict(trusted, members, options):
    log, model = members
    users = [
        {"user_id": user, "texts": list(rows["text"]), "features": {"city": rows["city"].iloc[0]}}
        for user, rows in log.groupby("user_id")
    ]
    answer = trusted.post("/predict", json={"users": users, **options}).json()["users"]
    expected = get_task("users").predict(model, model.with_name("log.csv"), **options)
    served = pd.DataFrame(answer).astype(dict.fromkeys(expected.select_dtypes(float), float))
    pd.testing.assert_frame_equal(served, expected, check_dtype=False, atol=2e-4)
    assert {"<i>games</i>", "housing"} <= {tag for row in answer for tag in row["interests"] or ()}


def test_a_user_is_a_list_a_string_or_an_object(client):
    alone = client.post("/predict", json={"texts": GIRL, "names": "zh"}).json()
    assert (alone["gender"], alone["age"], alone["user_id"]) == ("女", "18岁以下", None)
    users = [GIRL, "\n".join(GIRL), {"texts": GIRL, "user_id": 2**62 + 1}]
    rows = client.post("/predict", json={"users": users, "names": "zh"}).json()["users"]
    assert [row.pop("user_id") for row in [*rows, alone]] == [None, None, 2**62 + 1, None]
    assert rows == [pytest.approx(alone, abs=2e-4)] * 3
    assert client.post("/predict", json={"users": []}).json() == {"users": []}


def test_a_user_without_text_has_no_tag_unless_asked(client):
    assert set(client.post("/predict", json={"texts": []}).json().values()) == {None}
    assert client.post("/predict", json={"texts": " ", "tag_empty": True}).json()["age"]


def test_explain_gives_the_library_s_explanation(trusted, members):
    user = {"texts": GIRL, "features": {"city": "杭州"}, "user_id": "007", "top": 3}
    answer = trusted.post("/explain", json=user)
    expected = explain_user(load(members[1]).model_, GIRL, {"city": "杭州"}, top=3)
    assert answer.json() == {"user_id": "007", **expected}
    messages.Explanation.model_validate_json(answer.text, extra="forbid")


@pytest.mark.parametrize("path", ["/predict", "/explain"])
def test_any_text_is_answered(client, path):
    body = json.dumps(
        {"texts": ["\ud800 口红", "\x00\x1b[2J", "😀" * 50, "㈱"], "user_id": "\udfff"}
    )
    answer = client.post(path, content=body, headers={"content-type": "application/json"})
    assert (answer.status_code, answer.json()["user_id"]) == (200, "\udfff")


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({}, '"texts" for one user'),
        ({"texts": "秘密", "users": []}, "each user has its own"),
        ({"texts": ["a", ["秘密"]]}, "texts.1"),
        ({"users": ["a", {"text": "秘密"}]}, "users.1.text: "),
        ({"users": ["a", {"user_id": "秘密"}]}, "users.1.texts"),
        ({"texts": {"bio": "秘密"}}, "text columns are 'text'"),
        ({"texts": "秘密", "min_precison": 0.9}, "min_precison"),
        ({"texts": "秘密", "min_precision": 90}, "min_precision"),
        ({"texts": "秘密", "features": {"city": "秘密"}}, "no side columns"),
        ({"users": [""] * (limits.REQUEST_USERS + 1)}, str(limits.REQUEST_USERS)),
        (["秘密"], "one JSON object"),
    ],
)
def test_a_bad_request_is_told_its_cause_and_not_its_text(client, body, cause):
    answer = client.post("/predict", json=body)
    assert answer.status_code == 422
    assert cause in answer.json()["detail"]
    assert "秘密" not in answer.text


@pytest.mark.parametrize("body", [b'{"texts": ', b"\xff\xfe\xfd", b"[" * 100_000, b""])
def test_a_body_that_is_not_json_is_the_caller_s_mistake(client, body):
    answer = client.post("/predict", content=body, headers={"content-type": "application/json"})
    assert answer.status_code in (400, 422)


def test_side_columns_are_needed_but_may_be_unknown(trusted):
    assert trusted.get("/model").json()["features"] == ["city"]
    assert "city" in trusted.post("/predict", json={"texts": GIRL}).json()["detail"]
    for city in (None, "火星", 7):
        assert trusted.post("/predict", json={"texts": GIRL, "features": {"city": city}}).is_success


def test_callers_at_once_each_get_their_own_answer(client, searchers):
    def ask(texts):
        return client.post("/predict", json={"texts": texts}).json()

    users, _ = searchers(32, seed=1)
    with ThreadPoolExecutor(32) as pool:
        together = list(pool.map(ask, users))
    assert together == list(map(ask, users))


def test_openapi_describes_the_routes_and_no_page_needs_a_cdn(client, trusted):
    document = client.get("/openapi.json").json()
    assert set(document["paths"]) == {"/predict", "/explain", "/model", "/health"}
    (example,) = document["components"]["schemas"]["PredictRequest"]["examples"]
    assert client.post("/predict", json=example).is_success
    assert trusted.get("/openapi.json").json()["paths"]["/predict"]["post"]["security"]
    assert client.get("/docs").status_code == 404
    assert "://" not in client.get("/").text


def test_the_manual_s_requests_are_answered(client, snippets):
    commands = "".join(snippets("serving.md", "sh")).split("curl ")[1:]
    assert commands
    for command in commands:
        path, body = command.split()[0].rpartition("/")[2], command.split("-d '")[1].split("'")[0]
        assert client.post(path, json=json.loads(body)).is_success


def test_a_model_of_another_task_is_refused(churn, customers):
    with pytest.raises(ProfilerError, match="'churn'"):
        create_app(churn.train(customers))


def test_the_manual_s_own_server_needs_its_token(
    serving, snippets, coded_model, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PROFILER_TOKEN", "secret")
    (tmp_path / "sogou.model").write_bytes(coded_model.read_bytes())
    exec(snippets("serving.md", "python")[0], names := {})
    with serving(names["app"]) as client:
        assert client.get("/model").status_code == 401
        assert client.get("/model", headers={"Authorization": "Bearer secret"}).is_success
