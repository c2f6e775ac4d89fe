"""Do the held-out AUC and calibration slope of each profile recover those of true membership?

The truth is what each fold's model reaches on fresh people whose profiles are known.
"""

import sys

import numpy as np
import pandas as pd
from rbf_worlds import World
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import roc_auc_score

from latentia import LatentProfiles
from latentia.analyses.mixture.rbf_lpa.accuracy import accuracy, classified, memberships
from latentia.data.arrays import columns_of
from latentia.inference.classification import Classification
from latentia.inference.design import Design
from latentia.models.rbf_lpa.training import Training
from latentia.models.rbf_lpa.validation import folds

N, FRESH = 600, 5_000
CELLS = ("linear", 3.5), ("linear", 2.0), ("ring", 3.5), ("ring", 2.0), ("null", 2.0)


def study(world: World) -> list[dict[str, float]]:
    (x, y), fresh = world.draw(N), world.draw(FRESH, 1)[0]
    draws = np.random.default_rng(world.seed).random((FRESH, 1))
    known = np.eye(3)[(draws > world.gate(fresh).cumsum(axis=1)[:, :2]).sum(axis=1)]
    path, ones = LatentProfiles(3, n_starts=10).path(columns_of(y), None)[0], np.ones(N)
    nearest = ((y[:, None] - world.means) ** 2).sum(axis=2).argmin(axis=1)
    found, truths = [], []
    for part, shares in folds(path, Design(ones), 5):
        training = Training(part, 3, columns_of(x), ["group"])
        trained = training.trained(training.best)
        found.append(memberships(trained, training.x, y, ones, shares))
        overlap = (
            np.eye(3)[nearest].T @ np.eye(3)[classified(trained, training.x, y, ones)[1].assigned]
        )
        order = linear_sum_assignment(overlap, maximize=True)[1]
        truths.append(trained.priors(training.coding.encode(columns_of(fresh))[0])[:, order])
    numbering = Classification(np.eye(3)[nearest], ones)
    # The same without the correction: the assigned profile is taken at face value.
    labelled = [f and f._replace(members=np.eye(3)[f.assigned[f.rows]]) for f in found]
    both = (accuracy(each, numbering, Design(ones)) for each in (found, labelled))
    rows = []
    for c, (profile, plain) in enumerate(zip(*both, strict=True)):
        auc = np.mean([roc_auc_score(known[:, c], p[:, c]) for p in truths])
        slope = np.polyfit(np.vstack(truths)[:, c], np.tile(known[:, c], len(truths)), 1)[0]
        row = {"true AUC": auc, "AUC": profile.auc.value, "uncorrected AUC": plain.auc.value}
        row["AUC covered"] = profile.auc.lower <= auc <= profile.auc.upper
        if np.isfinite(profile.slope.value):
            row |= {"true slope": slope, "slope": profile.slope.value}
            row["uncorrected slope"] = plain.slope.value
            row["slope covered"] = profile.slope.lower <= slope <= profile.slope.upper
        rows.append(row)
    return rows


if __name__ == "__main__":
    seeds = range(int(sys.argv[1]) if sys.argv[1:] else 40)
    for shape, separation in CELLS:
        rows = [row for seed in seeds for row in study(World(shape, seed, separation, noise=0))]
        means = pd.DataFrame(rows).astype(float).mean().round(3).to_dict()
        print(f"{shape}, separation {separation}, {len(rows)} profiles: {means}", flush=True)
