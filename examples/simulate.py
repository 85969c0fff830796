"""Make the examples' data. Run `python -m posterity.examples.simulate` to rewrite the files."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import Generator

SEED = 2024


def _crossed(**columns: Sequence[object]) -> pd.DataFrame:
    """Return a row for every combination of the columns' values."""
    return pd.MultiIndex.from_product(list(columns.values()), names=list(columns)).to_frame(False)


def _ids(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{number:03}" for number in range(1, count + 1)]


def contrasts(rng: Generator) -> pd.DataFrame:
    """Words recalled after four doses. Most of the gain comes with the first step."""
    means = {"none": 20.0, "low": 25.0, "medium": 27.0, "high": 27.5}
    rows = _crossed(dose=list(means), replicate=range(20)).drop(columns="replicate")
    rows.insert(0, "participant", _ids("P", len(rows)))
    return rows.assign(recall=(rows["dose"].map(means) + rng.normal(0, 4, len(rows))).round(1))


def slopes(rng: Generator) -> pd.DataFrame:
    """Coaching raises practice, which raises the score the more the higher the motivation."""
    count = 200
    coached = np.arange(count) % 2
    motivation = rng.normal(0, 1, count)
    practice = rng.lognormal(1.2 + 0.35 * coached, 0.4)
    score = 50 + coached + practice * (1.0 + 0.8 * motivation) + rng.normal(0, 3, count)
    return pd.DataFrame(
        {
            "group": np.where(coached, "coached", "control"),
            "motivation": motivation.round(2),
            "practice": practice.round(2),
            "score": score.round(1),
        }
    )


def mediation(rng: Generator) -> pd.DataFrame:
    """A programme lengthens sleep, and sleep lifts mood: the indirect effect is 0.8 * 3."""
    count = 150
    treated = np.arange(count) % 2
    sleep = 6.4 + 0.8 * treated + rng.normal(0, 0.8, count)
    mood = 30 + 3 * sleep + treated + rng.normal(0, 5, count)
    return pd.DataFrame(
        {
            "group": np.where(treated, "programme", "waitlist"),
            "sleep": sleep.round(1),
            "mood": mood.round(1),
        }
    )


def oneway(rng: Generator) -> pd.DataFrame:
    """Yields under three fertilisers, which work alike, and under none."""
    means = {"none": 4.2, "compost": 5.2, "manure": 5.3, "mineral": 5.4}
    rows = _crossed(fertiliser=list(means), plot=range(24)).drop(columns="plot")
    return rows.assign(
        harvest=(rows["fertiliser"].map(means) + rng.normal(0, 0.8, len(rows))).round(2)
    )


def repeated(rng: Generator) -> pd.DataFrame:
    """Response times of 24 participants, in each cell of a 2 x 3 design."""
    people = _ids("S", 24)
    costs = {"low": 0.0, "medium": 25.0, "high": 55.0}
    rows = _crossed(participant=people, cue=["valid", "invalid"], load=list(costs))
    person = np.repeat(np.arange(len(people)), 2 * len(costs))
    baseline = rng.normal(480, 45, len(people))[person]
    cue_cost = rng.normal(30, 12, len(people))[person] * (rows["cue"] == "invalid")
    time = baseline + cue_cost + rows["load"].map(costs) + rng.normal(0, 22, len(rows))
    return rows.assign(time=time.round().astype(int))


def trial(rng: Generator) -> pd.DataFrame:
    """A two-arm trial with five outcomes. Treatment eases symptoms but does not prevent death."""
    outcomes = ["recovered", "mild", "moderate", "severe", "died"]
    thresholds = np.array([-1.2, -0.2, 0.8, 2.0])
    benefit = np.array([0.9, 0.9, 0.8, 0.0])
    count = 1_000
    treated = np.arange(count) % 2
    older = rng.random(count) < 0.4
    latent = 0.6 * older + rng.logistic(size=count)
    category = (latent[:, None] > thresholds + treated[:, None] * benefit).sum(axis=1)
    return pd.DataFrame(
        {
            "patient": _ids("T", count),
            "arm": np.where(treated, "treated", "control"),
            "age": np.where(older, "older", "younger"),
            "outcome": np.array(outcomes)[category],
        }
    )


def visits(rng: Generator) -> pd.DataFrame:
    """Disability scores at three visits. A patient's rows end with death, which has no score."""
    patients = _ids("V", 70)
    weeks = [4, 8, 12]
    rows = _crossed(patient=patients, week=weeks)
    person = np.repeat(np.arange(len(patients)), len(weeks))
    treated = person % 2
    latent = (
        rng.normal(0, 1.2, len(patients))[person]
        + rows["week"] * (0.06 - 0.14 * treated)
        + rng.logistic(size=len(rows))
    )
    died = latent > 3.2
    score = (8 * np.exp(0.25 * latent)).round().astype("Int64")
    rows.insert(1, "arm", np.where(treated, "treated", "control"))
    rows = rows.assign(score=score.mask(died), status=np.where(died, "died", "alive"))
    earlier_deaths = died.groupby(person).cumsum() - died
    return rows.drop(rows.index[earlier_deaths > 0])


EXAMPLES: tuple[Callable[[Generator], pd.DataFrame], ...] = (
    contrasts,
    slopes,
    mediation,
    oneway,
    repeated,
    trial,
    visits,
)


def write_data(folder: Path) -> None:
    """Write each example's CSV file into `folder`."""
    for example in EXAMPLES:
        rows = example(np.random.default_rng(SEED))
        rows.to_csv(folder / f"{example.__name__}.csv", index=False, lineterminator="\n")


if __name__ == "__main__":
    write_data(Path(__file__).parent)
