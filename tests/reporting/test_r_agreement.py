"""Run the printed calls in R, on the file as `read.csv` gives it, and compare R's table with the Model page's."""

import os
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer

from logreg.analysis.likelihood import compute_glm_statistics
from logreg.config.data_settings import UPLOAD, DataFile
from logreg.config.experiment import Experiment
from logreg.experiment import Run
from logreg.reporting.r_call import build_r_call

# Each call gets a new environment and R's default search path, as in a new session.
R_PROGRAM = """
fit_call <- function() {
  rows <- read.csv("rows.csv", check.names = FALSE)
  fit <- eval(parse("call.R"), list2env(list(rows = rows), parent = globalenv()))
  estimates <- if (inherits(fit, "multinom")) c(t(coef(fit))) else c(coef(fit), fit$zeta)
  write.csv(data.frame(coef = estimates, se = sqrt(diag(vcov(fit)))), "table.csv", row.names = FALSE)
  statistics <- c(deviance = deviance(fit), aic = AIC(fit), bic = BIC(fit), log_likelihood = c(logLik(fit)))
  if (inherits(fit, "glm")) statistics <- c(statistics, null_deviance = fit$null.deviance, df = fit$df.residual)
  write.csv(t(statistics), "statistics.csv", row.names = FALSE)
}
default_search_path <- search()
for (directory in normalizePath(list.dirs(recursive = FALSE))) {
  setwd(directory)
  tryCatch(fit_call(), error = function(error) writeLines(conditionMessage(error), "error.txt"))
  for (name in setdiff(search(), default_search_path)) detach(name, character.only = TRUE)
}
"""
PACKAGE_MISSING = "there is no package called"


def skip_unless_required(reason):
    (pytest.fail if os.environ.get("REQUIRE_R") else pytest.skip)(reason)


@pytest.fixture(scope="module")
def fitted_cases(tmp_path_factory):
    """Each case's run, and the directory with R's results for it. One R process fits all cases."""
    if not shutil.which("Rscript"):
        skip_unless_required("Rscript is not installed")
    root, cases = tmp_path_factory.mktemp("r"), {}
    for name, (frame, target, features, settings) in CASES.items():
        file = DataFile("rows.csv", content := frame.to_csv(index=False).encode())
        experiment = Experiment(data=UPLOAD, file=file, target=target, features=tuple(features))
        run, directory = cases[name] = Run(experiment.with_settings(settings)).report_run, root / name
        directory.mkdir()
        (directory / "rows.csv").write_bytes(content)
        (directory / "call.R").write_text(build_r_call(run), "utf-8")
    (root / "program.R").write_text(R_PROGRAM, "utf-8")
    subprocess.run(
        ["Rscript", "program.R"], cwd=root, env=os.environ | {"LC_ALL": "C.UTF-8", "LANGUAGE": "en"}, check=True
    )
    return cases


def read_r_results(directory):
    if (error_path := directory / "error.txt").exists():
        if PACKAGE_MISSING in (error := error_path.read_text("utf-8")):
            skip_unless_required(error)
        pytest.fail(f"{(directory / 'call.R').read_text('utf-8')}\n{error}")
    return pd.read_csv(directory / "table.csv"), pd.read_csv(directory / "statistics.csv").iloc[0]


def assert_r_agrees(run, directory):
    model = run.fit_result.model
    r_table, r_statistics = read_r_results(directory)
    statistics = compute_glm_statistics(model, run.dataset.y_train)
    values = vars(statistics.fit) | {"df": statistics.observation_count - 1 - statistics.fit.lr_df}
    assert {name: values[name] for name in r_statistics.index} == pytest.approx(r_statistics.to_dict(), abs=1e-4)
    table, r_table = model.summary().sort_values("coef"), r_table.sort_values("coef")  # R has its own order of terms
    np.testing.assert_allclose((r_table.coef.to_numpy() - table.coef) / table.se, 0, atol=1e-3)
    np.testing.assert_allclose(r_table.se, table.se, 2e-3)


def make_people():
    rng, size = np.random.default_rng(0), 300
    x, z = rng.normal(size=(2, size)).round(3)
    score = x - z / 2 + rng.logistic(size=size)
    people = pd.DataFrame({"x": x, "z": z, "won": (score > 0).astype(int), "score": score.round(2)})
    people["city"] = rng.choice(["Zürich", "_other", "bern", "Évian"], size)
    people["rank"] = rng.choice([2, 10, 100000], size)
    people["code"] = rng.choice(["01", "02", "10"], size)
    people["flag"] = rng.choice(["T", "F"], size)
    people["member"] = rng.choice(["True", "False"], size)
    people["passed"] = np.where(score > 0, "T", "F")
    people["grade"] = pd.cut(score, [-np.inf, -1, 1, np.inf], labels=["low", "medium", "high"])
    people["stray"] = people.won.astype(str).mask(people.index % 50 == 0, "withdrawn")
    people["from_bern"] = np.where(people.city == "bern", "yes", "no")
    people["gappy"] = pd.Series(rng.normal(size=size).round(2)).mask(people.index % 11 == 0)
    people["gappy_label"] = pd.Series(rng.choice(["a", "b", "c"], size)).mask(people.index % 13 == 0)
    people["coded"] = pd.Series(rng.integers(20, 60, size)).mask(people.index % 17 == 0, -999)
    people["queried"] = pd.Series(rng.integers(20, 60, size)).astype(str).mask(people.index % 19 == 0, "?")
    people["sparse"] = rng.choice(["a", "b", "c"], size)
    people.loc[(people.city == "_other") & (people["sparse"] == "a"), "sparse"] = "b"
    people["dose `x` (µg)"], people["if"], people["rows"] = x, z, rng.choice(['say "a"', "b\\c"], size)
    return people


PEOPLE = make_people()
DOSES = pd.DataFrame({"dose": [1, 2, 3, 4, 5, 6], "n": [20, 18, 0, 25, 19, 21], "killed": [0, 5, 0, 14, 12, 21]})
DOSES["alive"] = DOSES.n - DOSES.killed
FREQUENCIES = PEOPLE.groupby(["city", "flag", "grade", "passed"], observed=False).size().reset_index(name="Freq")
CANCER = load_breast_cancer(as_frame=True).frame

CASES = {
    "levels in any locale": (PEOPLE, "won", ["x", "city", "rank", "code"], {"as_text": ["rank", "code"]}),
    "logical columns": (PEOPLE, "passed", ["flag", "member"], {"baselines": [["flag", "T"]]}),
    "logical positive class": (PEOPLE, "passed", ["x"], {"positive": "F"}),
    "products": (PEOPLE, "won", ["x", "z", "city"], {"degree": 2, "interactions": [["city", "x"]]}),
    "product alone": (PEOPLE, "won", ["x", "z"], {"dropped": ["z"], "interactions": [["x", "z"]]}),
    "collinear level": (PEOPLE, "won", ["x", "city", "from_bern"], {"interactions": [["from_bern", "x"]]}),
    "empty cell": (PEOPLE, "won", ["city", "sparse"], {"interactions": [["city", "sparse"]]}),
    "odd names": (PEOPLE, "won", ["dose `x` (µg)", "if", "rows"], {"interactions": [["if", "rows"]]}),
    "stray class": (PEOPLE, "stray", ["x"], {}),
    "one against the rest": (PEOPLE, "city", ["x"], {"positive": "bern", "leave_out": ["_other"]}),
    "cut-off": (PEOPLE, "score", ["x"], {"cutoff": 0.25}),
    "missing codes": (PEOPLE, "won", ["coded", "queried", "gappy_label"], {}),
    "gaps switched off": (PEOPLE, "won", ["x", "gappy", "gappy_label"], {"dropped": ["gappy", "gappy_label"]}),
    "gaps filled": (PEOPLE, "won", ["gappy", "gappy_label", "coded"], {"fill_missing": True}),
    "softmax": (PEOPLE, "grade", ["x", "city"], {}),
    "ordinal": (PEOPLE, "grade", ["x", "city"], {"family": "ordinal"}),
    "trials": (DOSES, "killed", ["dose"], {"trials": "n"}),
    "failures as the positive class": (DOSES, "killed", ["dose"], {"failures": "alive", "positive": "alive"}),
    "frequencies": (FREQUENCIES, "passed", ["city", "flag"], {"counts": "Freq"}),
    "frequencies of three classes": (FREQUENCIES, "grade", ["city"], {"counts": "Freq", "family": "ordinal"}),
    "firth": (PEOPLE, "won", ["x", "city", "rank"], {
        "as_text": ["rank"], "estimation": "firth", "interactions": [["rank", "city"], ["x", "x"]]}),
    "firth with local optima": (CANCER, "target", list(CANCER)[:-1], {}),
}  # fmt: skip


@pytest.mark.parametrize("case", CASES)
def test_the_printed_call_gives_the_printed_table(fitted_cases, case):
    assert_r_agrees(*fitted_cases[case])
