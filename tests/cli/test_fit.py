import json
import math

import numpy as np
import polars as pl
import pytest
from study_cases import pair_trials, read_rows, record

from gazecue.engine.geometry.candidates import Candidate
from gazecue.engine.simulation.experiment import paper_conditions, random_conditions
from gazecue.engine.simulation.spheres import experiment_viewer
from gazecue.recordings.analysis import predict
from gazecue.recordings.formats.model_file import load_model
from gazecue.recordings.formats.overrides import decide, read_decisions
from gazecue.recordings.playback.playable import load_playable
from gazecue.recordings.record.simulated import write_simulated

QUICK = "--no-ensemble --resamples 200"


def weights_of(path):
    odds = np.array([predict([a, (5, 4)], path)[0] for a in ((15, 4), (5, 8))])
    return np.log(odds / (1 - odds)) / [10, 4]


def test_sixteen_simulated_subjects_from_raw_gaze_give_back_their_coefficients(gazecue, tmp_path):
    (tmp_path / "study").mkdir()
    for number in range(16):
        viewer = experiment_viewer(f"s{number}", paper_conditions())
        write_simulated(viewer, tmp_path / "study" / f"s{number}.xdf")
    assert gazecue("analyze study --out out --model paper --no-report --processes 1")[0] == 0
    status, text, _ = gazecue(f"fit out --out model.json --report report {QUICK}")
    assert status == 0 and "171 conditions, which give 324" in text and "Simulated data" in text
    fit = json.loads((tmp_path / "report/fit.json").read_text())
    assert fit["saved_model"]["trials"] > 0.95 * 16 * 171
    drawn_from = {"eccentricity_deg": -0.1572, "size_deg": 0.1313, "depth_m": 0.0}
    estimates = [*fit["saved_model"]["estimates"], *fit["glm_with_depth"]["estimates"][1:4]]
    for each in estimates:
        error = each["estimate"] - drawn_from[each["term"].removeprefix("A_")]
        standard_error = (each["high"] - each["low"]) / 4.26  # t with 15 degrees of freedom
        assert abs(error) < 3.3 * standard_error < 0.1
    saved = [each["estimate"] for each in estimates[:2]]
    assert weights_of(tmp_path / "model.json") == pytest.approx(saved)
    p = {effect["term"]: effect["p"] for effect in fit["anova"]}
    assert p["eccentricity"] < 0.001 and p["depth"] > 0.05
    assert len(read_rows(tmp_path / "report/nominal.csv")) == 324
    for path in (tmp_path / "study").iterdir():
        path.unlink()


def test_recordings_fit_as_their_table_does(gazecue, tmp_path):
    record(tmp_path / "a.xdf", trials=57)
    gazecue("analyze a.xdf --out out --no-report")
    direct, by_table = (gazecue(f"fit {given} --out m.json {QUICK}") for given in ("a.xdf", "out"))
    assert direct[:2] == by_table[:2] and direct[0] == 0


def test_the_saved_model_solves_the_likelihood_equations_with_depth_and_a_feature(
    gazecue, tmp_path
):
    random = np.random.default_rng(0)
    x = random.uniform([0, 2, 1, -50], [40, 12, 6, 300], (300, 4, 4))
    first = (x @ [-0.1, 0.2, -0.3, 0.01] + random.gumbel(size=(300, 4))).argmax(1)
    lines = ["Subject;Trial;Object;Eccentricity_deg;size_deg;depth_m;Feature_Glow;FIRST"]
    for trial, slot in np.ndindex(300, 4):
        cells = ["p", trial, slot, *x[trial, slot], str(first[trial] == slot).upper()]
        lines.append(";".join(map(str, cells)).replace(".", ","))
    (tmp_path / "t.csv").write_text("\n".join(lines))
    assert gazecue("fit t.csv --out m.json --depth --feature glow")[0] == 0
    model = load_model(tmp_path / "m.json")
    odds = [
        model.odds([Candidate("o", *each[:3], features={"Glow": each[3]}) for each in trial])
        for trial in x.tolist()
    ]
    assert np.einsum("to,tof->f", np.eye(4)[first] - odds, x) == pytest.approx(0, abs=1e-5)


def test_trials_left_out_are_counted_by_condition_and_can_be_kept(gazecue, tmp_path):
    def where(condition, subject):
        return (pl.col("condition") == condition) & (pl.col("subject") == subject)

    pair_trials(3).with_columns(
        cued=where("c002", "s0").cast(int),
        on_object_at_onset=pl.when(where("c002", "s1")).then(pl.lit("A")).otherwise(pl.lit("NA")),
        first=pl.when(~where("c003", "s0")).then("first"),
    ).write_csv(tmp_path / "t.csv")
    text = gazecue(f"fit t.csv --out m.json --report report {QUICK}")[1]
    assert "510 of 513" in text and "cued: 1; gaze on an object at onset: 1; no hit: 1" in text
    counts = {row["condition"]: row for row in read_rows(tmp_path / "report/left-out.csv")}
    assert [counts["c002"][key] for key in ("used", "cued", "onset", "no_hit")] == list("1110")
    assert "512 of 513" in gazecue(f"fit t.csv --out m.json --keep cued --keep onset {QUICK}")[1]


def test_every_model_is_scored_on_test_trials_by_any_column(gazecue, tmp_path, monkeypatch):
    monkeypatch.setattr("gazecue.engine.fitting.ensemble.FOLDS", 2)
    pair_trials(4).write_csv(tmp_path / "t.csv")
    room = pl.when(pl.col("trial").cast(int) < 10).then(pl.lit("park")).otherwise(pl.lit("office"))
    pair_trials(seed=1, conditions=random_conditions(30)).with_columns(
        attribute_room=room
    ).write_csv(tmp_path / "test.csv")
    gazecue(f"fit test.csv --out other.json {QUICK}")
    line = "fit t.csv --out m.json --test test.csv --by room --score other.json --report report"
    assert gazecue(line)[0] == 0
    assert [
        (row["model"], row["value"], row["conditions"])
        for row in read_rows(tmp_path / "report/scores.csv")
    ] == [
        (model, *group)
        for model in ("saved model", "GLM", "ensemble", "paper", "other.json")
        for group in (("", "30"), ("office", "20"), ("park", "10"))
    ]


def test_a_study_of_eccentricity_alone_needs_no_size_depth_or_condition(gazecue, tmp_path):
    trials = pair_trials(2).with_columns(size_deg=4).drop("depth_m", "condition")
    trials.write_csv(tmp_path / "t.csv")
    assert "--no-size" in gazecue("fit t.csv --out m.json")[2]
    status, text, _ = gazecue("fit t.csv --out m.json --no-size --report report")
    assert status == 0 and "6 conditions, which give 9 mirrored rows" in text
    assert (
        weights_of(tmp_path / "m.json")[1] == 0 and (tmp_path / "report/interaction.svg").exists()
    )


def test_a_trial_in_two_tables_counts_once(gazecue, tmp_path):
    trials = pair_trials(2).with_columns(start=pl.col("trial").cast(float))
    trials.write_csv(tmp_path / "all.csv")
    trials.head(100).write_csv(tmp_path / "some.csv")
    _, text, said = gazecue(f"fit all.csv some.csv all.csv --out m.json {QUICK}")
    assert "342 of 342" in text and "50 trial(s)" in said and "same content" in said


def measured_trials(objects=2, seed=0):
    """One condition's name over many layouts, with the columns that `analyze` adds."""
    random = np.random.default_rng(seed)
    angles = random.uniform(3, 35, (120, objects))
    first = (random.gumbel(size=angles.shape) - 0.1 * angles).argmax(1)
    rows = [
        ("p", t, "c", f"o{o}", angles[t, o], random.uniform(2, 8), int(first[t] == o))
        for t, o in np.ndindex(angles.shape)
    ]
    names = ["subject", "trial", "condition", "object", "eccentricity_deg", "size_deg", "first"]
    winner = pl.col("object").filter(pl.col("first") == 1).first().over("trial")
    return pl.DataFrame(rows, names, orient="row").with_columns(
        recording=pl.lit("a"),
        start=pl.col("trial") * 2.0,
        automatic_first=winner,
        default_first=winner,
        paper_first=pl.when(pl.col("trial") >= 20).then(winner),
    )


@pytest.mark.parametrize("objects", [2, 3])
def test_each_trial_is_scored_on_its_own_layout(gazecue, tmp_path, objects):
    weight = (-0.1 * pl.col("eccentricity_deg")).exp()
    trials = measured_trials(objects).with_columns(probability=weight / weight.sum().over("trial"))
    trials.write_csv(tmp_path / "t.csv")
    text = gazecue(f"fit t.csv --out m.json --report report {QUICK}")[1]
    scores = {row["model"]: row for row in read_rows(tmp_path / "report/scores.csv")}
    expected = -trials.filter(first=1)["probability"].log().mean()
    assert float(scores["as recorded"]["log_loss"]) == pytest.approx(expected)
    assert scores["paper"]["conditions"] == "120"
    assert ("do not apply" in text, "Not done" in text) == (objects == 3, objects == 2)


def test_a_copy_under_another_name_and_clock_counts_once(gazecue, tmp_path):
    copy = measured_trials().with_columns(recording=pl.lit("b"), start=pl.col("start") + 99)
    other = measured_trials(seed=1).with_columns(recording=pl.lit("c"))
    pl.concat([measured_trials(), copy, other]).write_csv(tmp_path / "t.csv")
    _, text, said = gazecue(f"fit t.csv --out m.json {QUICK}")
    assert "240 of 240" in text and "120 trial(s)" in said


def test_a_rule_is_applied_to_a_table_and_two_are_never_mixed(gazecue, tmp_path):
    measured_trials().write_csv(tmp_path / "a.csv")
    measured_trials(seed=1).with_columns(recording=pl.lit("b"), rule=pl.lit("paper")).write_csv(
        tmp_path / "b.csv"
    )
    measured_trials().drop("paper_first").write_csv(tmp_path / "plain.csv")
    assert "choose one with --rule" in gazecue("fit a.csv b.csv --out m.json")[2]
    assert "200 of 240" in gazecue(f"fit a.csv b.csv --rule paper --out m.json {QUICK}")[1]
    assert "no paper_first column" in gazecue("fit plain.csv --rule paper --out m.json")[2]


def test_unusable_trials_and_those_of_a_head_are_left_out(gazecue, tmp_path):
    trial = pl.col("trial")
    measured_trials().with_columns(
        usable=(trial >= 5).cast(int),
        unusable_reason=pl.when(trial < 3).then(pl.lit("gaze_lost")),
        gaze_source=pl.when(trial < 110).then(pl.lit("eyes")).otherwise(pl.lit("head")),
    ).write_csv(tmp_path / "t.csv")
    assert "105 of 120" in gazecue(f"fit t.csv --out m.json --report report {QUICK}")[1]
    (row,) = read_rows(tmp_path / "report/left-out.csv")
    assert [row[key] for key in ("gaze_lost", "unusable", "not_eyes")] == ["3", "2", "10"]


def test_ids_that_differ_by_a_space_are_two_objects(gazecue, tmp_path):
    names = pl.col("object", "^.*_first$").replace({"o1": "o0 "})
    measured_trials().with_columns(names).write_csv(tmp_path / "t.csv")
    assert "120 of 120" in gazecue(f"fit t.csv --out m.json {QUICK}")[1]


def test_results_that_lack_a_recording_or_a_review_are_refused(gazecue, tmp_path):
    path = record(tmp_path / "study/a.xdf", trials=57)
    results = load_playable(path).results
    decide(path, results, 0, None)
    gazecue("analyze study --out study --no-report")
    assert gazecue(f"fit study --out m.json {QUICK}")[0] == 0
    assert '"eccentricity_from": "gaze"' in (tmp_path / "m.json").read_text()
    decide(path, results, 0, results[0].objects[0].id)
    assert "reviewed since" in gazecue("fit study --out m.json")[2]
    record(tmp_path / "study/b.xdf", "p2", trials=1)
    status, _, said = gazecue("fit study --out m.json")
    assert status == 2 and "b.xdf" in said
    assert gazecue(f"fit study/trials.csv --out m.json {QUICK}")[0] == 0


def test_a_renamed_recording_keeps_its_review_and_no_other_takes_it(tmp_path):
    path, other = record(tmp_path / "a.xdf", trials=2), record(tmp_path / "c.xdf", "p2", trials=2)
    results = load_playable(path).results
    decide(path, results, 1, None)
    assert list(read_decisions(path.rename(tmp_path / "b.xdf"), results)) == [1]
    assert not read_decisions(other, load_playable(other).results)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.slice(300, 18), "too few trials: 9"),
        (lambda t: t.head(0), "too few trials: 0"),
        (lambda t: t.with_columns(first=None), "no hit: 171"),
        (lambda t: t.with_columns(first=1), "one of several with first = 1"),
        (lambda t: t.with_columns(first=2), "is not 1, 0 or empty"),
        (lambda t: t.with_columns(size_deg=-4), "size_deg -4.0 is not from 0 to 180"),
        (lambda t: t.with_columns(depth_m=math.inf), "depth_m"),
        (lambda t: t.drop("first"), "lacks the column(s) first"),
        (lambda t: pl.concat([t, t]), "listed twice"),
        (lambda t: t.with_columns(first=pl.col("object") == "A"), "perfect separation"),
    ],
)
def test_unusable_trials_get_one_message_and_no_model(gazecue, tmp_path, change, message):
    change(pair_trials(1)).write_csv(tmp_path / "t.csv")
    status, text, said = gazecue("fit t.csv --out m.json")
    assert (status, text) == (2, "") and message in said and len(said.splitlines()) == 1
    assert not (tmp_path / "m.json").exists()


def test_the_model_never_replaces_a_table(gazecue, tmp_path):
    pair_trials(1).write_csv(tmp_path / "t.csv")
    before = (tmp_path / "t.csv").read_bytes()
    assert gazecue("fit t.csv --out t.csv")[0] == 2 and (tmp_path / "t.csv").read_bytes() == before


def test_gaze_logs_are_fitted_like_recordings_and_their_folder_skips_its_trial_table(
    gazecue, tmp_path
):
    random = np.random.default_rng(0)
    trials = ["User,ConditionID,Time,EndTime,A_worldPos,B_worldPos,Camera_worldPos,A_size,B_size"]
    samples = ["Time,CombinedOriWor,CombinedDirWor,CamPos,CamRot"]
    for trial in range(30):
        yaws = np.radians(random.uniform(10, 25, 2) * [1, -1])
        a, b = (f"({3 * np.sin(yaw)};0;{3 * np.cos(yaw)})" for yaw in yaws)
        sizes = ",".join(map(str, random.uniform(4, 8, 2)))
        trials.append(f"7,c{trial},{trial + 0.3},{trial + 0.9},{a},{b},(0;0;0),{sizes}")
        looks = np.r_[np.zeros(50), np.full(50, random.choice(yaws))] + random.normal(0, 1e-3, 100)
        samples += [
            f"{trial + i / 100},(0;0;0),({np.sin(yaw)};0;{np.cos(yaw)}),(0;0;0),(0;0;0;1)"
            for i, yaw in enumerate(looks)
        ]
    (tmp_path / "lab").mkdir()
    (tmp_path / "lab/park.csv").write_text("\n".join(trials))
    (tmp_path / "lab/park_gaze.csv").write_text("\n".join(samples))
    for given in ("lab/park_gaze.csv", "lab"):
        status, printed, said = gazecue(f"fit {given} --out model.json --no-ensemble")
        assert status == 0 and "30 of 30 trials" in printed, said
