"""The uncertainty of the profiles after stage 2, which were trained together with the gate."""

import numpy as np

from latentia.engine.mixture import Mixture
from latentia.engine.newton import observed_information
from latentia.engine.protocols import Floats
from latentia.engine.sample import Sample
from latentia.gates.constant import ConstantGate
from latentia.inference.design import Design
from latentia.inference.information import Information, inverse_information
from latentia.inference.uncertainty import AsymptoticCovariance
from latentia.models.rbf_lpa.training import Candidate, Training

FREE = 0.1  # the precision of a slope that is all but unpenalised
HELD = 100.0  # and, for each person, of one that is all but fixed


def profile_errors(
    training: Training, candidate: Candidate, design: Design
) -> tuple[Mixture[ConstantGate], dict[str, AsymptoticCovariance]]:
    """A plain mixture of the same profiles, and its "robust" and "observed" covariances.

    They are a penalised likelihood's, with the network's terms and their penalties as given.
    The plain mixture's shares mean nothing.
    """
    mixture, theta, precisions = candidate.mixture, candidate.theta, candidate.prior.precisions
    plain = Mixture(ConstantGate(training.k), training.path.family(training.k))
    gate, profiles = mixture.gate.n_parameters, plain.family.n_parameters
    people = training.recoder(candidate)(training.people)
    if candidate.curves:
        # Stage 2 holds the curves fixed. What they could take from the profiles' means is a shift
        # in proportion to the probabilities of membership, so that is left free instead.
        priors = mixture.priors(theta, people.x)[:, 1:]
        priors -= np.average(priors, axis=0, weights=people.weights)
        people = Sample(np.hstack([people.y, priors]), people.x, people.weights)
        is_curved = sum(np.abs(group.weights).sum(axis=0) for group in candidate.curves.groups) > 0
        count = len(training.path.measurement.continuous)

        def widened(values: Floats, by: Floats) -> Floats:
            head, slopes = np.split(values, [gate + profiles])
            extra = np.tile(by[:, None], training.k - 1)
            return np.r_[head, np.hstack([slopes.reshape(count, -1), extra]).ravel()]

        theta = widened(theta[0], np.zeros(count))[None]
        precisions = widened(precisions, np.where(is_curved, FREE, HELD * people.n))
        regressors = (theta.size - gate - profiles) // count
        mixture = Mixture(mixture.gate, training.path.family(training.k, regressors=regressors))
    information = Information(mixture, theta, people, design)
    matrix = observed_information(mixture, theta, people) + np.diag(precisions)
    whole = inverse_information(theta, matrix, information.pinned)

    pick = np.zeros((theta.size, plain.n_parameters))
    pick[gate : gate + profiles, -profiles:] = np.eye(profiles)
    spread, flat = whole.covariance @ pick, pick.T @ whole.flat
    # Training can leave the gate on a saddle. A direction that is mostly the gate's is held fixed.
    flat = flat[:, np.vecdot(flat.T, flat.T) > 0.5]
    influences = information.scores @ spread
    return plain, {
        "robust": AsymptoticCovariance.of_influences(theta @ pick, influences, flat, design),
        "observed": AsymptoticCovariance(theta @ pick, pick.T @ spread, flat),
    }
