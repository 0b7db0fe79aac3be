"""`svmbounds certify`, run as a user runs it."""

import csv
import io
import json
import threading

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.stats import binomtest

import svmbounds as sb
from svmbounds.cli.main import main
from svmbounds.svm import pipeline
from tests.cli.running import FIXED, patients, report, run
from tests.spies import threads_that_call

pytestmark = pytest.mark.usefixtures("files")


def test_the_example_is_searched_and_says_so():
    result = report("certify --example breast-cancer")
    assert (result["rows"], result["features"], result["label"]) == (569, 30, "diagnosis")
    assert result["interval"][0] < result["estimate"] < result["interval"][1] < 0.07
    assert 0 <= result["training_errors"] < result["support_vectors"] < 569
    assert all(
        row.keys() >= {"low", "high", "guarantee", "note"} for row in result["bounds"].values()
    )
    assert (
        "A search by cross-validation chose the kernel, any further scaling, nu and gamma"
        in " ".join(result["notes"])
    )


def test_the_report_opens_with_the_sentence_and_names_label_and_encoding():
    result = run(f"certify train.csv {FIXED} -q --verbose")
    text = " ".join(result.stdout.split())
    assert text.startswith("The model's error on new data is estimated at")
    assert "The label is 'outcome'" in text
    assert "One-hot encoded 1 text column" in text
    assert result.stderr == ""


def test_the_command_line_gives_what_python_gives():
    table = sb.read_table("train.csv")
    expected = sb.certify(sb.default_pipeline(0.4, 0.5), table.X, table.y, 0.1, random_state=3)
    result = report(f"certify train.csv {FIXED} --delta 0.1 --seed 3")
    assert result["bounds"] == expected.to_dict()["bounds"]


@pytest.mark.parametrize("jobs", [1, 2])
def test_jobs_says_whether_threads_read_a_wide_file(monkeypatch, jobs):
    numbers = np.random.default_rng(0).normal(size=(40, 4000)).round(2)
    table = pd.DataFrame(numbers).add_prefix("x").assign(y=["p", "q"] * 20)
    table.to_csv("wide.csv", index=False)
    parsers = threads_that_call(monkeypatch, pd, "read_csv")
    assert report(f"certify wide.csv {FIXED} --jobs {jobs}")["features"] == 4000
    assert (threading.current_thread() in parsers) == (jobs == 1)


def test_a_long_table_is_searched_on_a_subsample(monkeypatch):
    monkeypatch.setattr(pipeline, "SEARCH_ROWS", 60)
    result = report("certify train.csv --gamma 0.5")
    assert result["rows"] == 120
    assert "on a seeded subsample of 60 rows chose nu." in " ".join(result["notes"])


@pytest.mark.parametrize(
    ("options", "guarantee"),
    [
        (f"{FIXED} --drop site --no-scale --settings-tried 1", "proved"),
        (f"{FIXED} --drop site --no-scale", "unproved"),
        (f"{FIXED} --drop site --settings-tried 1", "unproved"),
        (f"{FIXED} --no-scale --settings-tried 1", "unproved"),
        ("--nu 0.4 --gamma scale --drop site --no-scale --settings-tried 1", "unproved"),
        ("--gamma 0.5 --drop site --no-scale --settings-tried 1", "unproved"),
    ],
)
def test_proved_needs_everything_fixed_beforehand(options, guarantee):
    assert report(f"certify train.csv {options}")["bounds"]["scenario"]["guarantee"] == guarantee


def test_a_test_file_gives_the_interval_that_predict_gives():
    holdout = report(f"certify train.csv {FIXED} --test new.csv --save model")["bounds"]["holdout"]
    predicted = json.loads(run("predict model new.csv --json").stdout)
    errors = int((pd.read_csv("new.csv")["outcome"] != predicted["predictions"]).sum())
    exact = binomtest(errors, 200).proportion_ci()
    assert (predicted["score"]["errors"], predicted["score"]["guarantee"]) == (errors, "proved")
    assert predicted["score"]["interval"] == pytest.approx(exact)
    assert (holdout["low"], holdout["high"]) == pytest.approx(exact)


def test_the_holdout_model_is_trained_without_the_held_out_rows():
    result = report(f"certify train.csv {FIXED} --save all --save-holdout part")
    assert (sb.load("all")[-1].shape_fit_[0], sb.load("part")[-1].shape_fit_[0]) == (120, 84)
    assert sb.load("all").certificate_.estimate == result["estimate"]


def test_groups_keep_copies_from_flattering_the_estimate():
    noise = patients(40, seed=2).assign(outcome=["sick", "well"] * 20, who=range(40))
    pd.concat([noise] * 4).to_csv("copies.csv", index=False)
    command = "certify copies.csv --label outcome --nu 0.3 --gamma 50"
    assert report(f"{command} --drop who --independent")["estimate"] < 0.1
    assert report(f"{command} --drop who")["estimate"] > 0.3
    assert report(f"{command} --groups who")["estimate"] > 0.3


def test_prevalence_reweights_the_classes():
    result = report(f"certify train.csv {FIXED} --prevalence sick=5%")
    sick, well = (one["estimate"] for one in result["classes"])
    assert result["estimate"] == pytest.approx(0.05 * sick + 0.95 * well)


def test_nesting_changes_how_the_search_is_allowed_for():
    def note(option):
        return report(f"certify train.csv --gamma 0.5 {option}")["bounds"]["cross-validation"][
            "note"
        ]

    assert note("--nested") != note("")


def test_short_flags_are_libsvms():
    run("certify train.csv -t 1 -n 0.5 -g 0.25 -d 2 -r 1 -e 1e-5 -m 10 -q --save model")
    expected = {"kernel": "poly", "nu": 0.5, "gamma": 0.25, "degree": 2, "coef0": 1}
    expected |= {"tol": 1e-5, "cache_size": 10}
    assert sb.load("model")[-1].get_params().items() >= expected.items()


def test_redirected_output_is_utf_8_whatever_the_code_page():
    patients(60, 0).replace("sick", "δ").to_csv("greek.csv", index=False)
    result = CliRunner(charset="cp1252").invoke(main, f"certify greek.csv {FIXED} --verbose")
    assert "δ".encode() in result.stdout_bytes


def test_standard_input(tmp_path):
    piped = run(f"certify - {FIXED} --json", input=(tmp_path / "train.csv").read_bytes())
    assert json.loads(piped.stdout)["bounds"] == report(f"certify train.csv {FIXED}")["bounds"]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("certify", "DATA file or --example"),
        ("certify absent.csv", "does not exist"),
        ("certify train.csv --nu 0.99 --gamma 1", "nu can be at most"),
        ("certify train.csv --nu 2", "--nu"),
        ("certify train.csv --gamma wide", "neither a number nor 'scale' or 'auto'"),
        ("certify train.csv --delta 95", "delta"),
        ("certify train.csv -t 5", "0 to 4"),
        ("certify train.csv --label dose", "--label"),
        ("certify train.csv --missing-value sick --missing drop", "'outcome': every row has"),
        ("certify train.csv --prevalence sick=some", "sick=0.05"),
        (f"certify train.csv {FIXED} --prevalence ill=0.1", "ill"),
        ("certify train.csv --save train.csv", "would be lost"),
        ("certify train.csv --save absent/model", "folder does not exist"),
        ("certify train.csv --plot plot.doc", ".png"),
        ("certify train.csv --kernel laplacian --save-libsvm model", "LIBSVM has no laplacian"),
        ("certify train.csv --kernel vovk --save-libsvm model", "LIBSVM has no vovk kernel"),
        ("certify train.csv --model new.csv", "not a model written by"),
        ("certify train.csv --model new.csv --nu 0.2", "trained already"),
        ("certify train.csv --report report.pdf", ".html"),
        ("certify train.csv --positive ill", "'sick', 'well'"),
        ("certify train.csv --sensitivity 90", "0.9 or 90%"),
        (
            f"certify train.csv {FIXED} --sensitivity 0.99 --positive sick",
            "needs at least 301 rows",
        ),
        ("certify train.csv --threshold 0.2 --nu 0.3 --positive sick", "only the default model"),
        ("certify train.csv --threshold 0.2 --sensitivity 0.9", "leave out --threshold"),
        ("certify train.csv --sensitivity 0.9 --save-libsvm model", "threshold"),
        ("certify train.csv --scoring sharpness", "sharpness"),
        ("certify train.csv -c 1 --nu 0.3", "Give only one"),
        ("certify train.csv --by sex", "'sex'"),
        ("certify - --unlabelled -", "standard input"),
        ("predict train.csv new.csv", "not a svmbounds model"),
    ],
)
def test_a_mistake_gets_one_message(command, message):
    result = run(command, fails=True)
    assert message in result.stderr.partition("Error:")[2]
    assert (result.stdout, result.stderr.count("Error:")) == ("", 1)


def test_labels_stay_text_in_csv_and_in_a_plot(tmp_path):
    names = {"sick": "=1+1", "well": r"$\frac{<b>$"}
    patients(120, seed=0).replace({"outcome": names}).to_csv("odd.csv", index=False)
    run(f"certify odd.csv {FIXED} --save model --plot plot.png")
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
    rows = csv.DictReader(io.StringIO(run("predict model odd.csv").stdout))
    assert {row["prediction"] for row in rows} == {"'=1+1", names["well"]}


def test_a_threshold_is_about_the_positive_class_and_is_saved():
    result = report("certify train.csv --positive sick --threshold 0.05 --save model.svmb")
    assert result["settings"]["threshold"] == 0.05
    run("predict model.svmb train.csv --scores --out answers.csv")
    answers = pd.read_csv("answers.csv")
    assert answers["probability"].between(0.05, 0.5).any()
    assert (answers["prediction"] == "sick").equals(answers["probability"] > 0.05)
    assert (answers["prediction"] == "sick").equals(answers["score"] > 0)


@pytest.mark.parametrize("flags", ["", "--threshold 0.1", "--label site"])
def test_the_default_saved_for_libsvm_gives_its_answers_there(flags):
    svmutil = pytest.importorskip("libsvm.svmutil")
    run(f"certify train.csv {flags} --save-libsvm model --save model.svmb")
    labels, rows = svmutil.svm_read_problem("model.data")
    theirs = svmutil.svm_predict(labels, rows, svmutil.svm_load_model("model"), "-q")[0]
    run("predict model.svmb train.csv --out answers.csv")
    names = pd.read_csv("model.labels", index_col="number")["label"]
    assert (
        names[list(map(int, theirs))].tolist() == pd.read_csv("answers.csv")["prediction"].tolist()
    )
