"""The uncertainty of the profiles after stage 2, which were trained together with the gate."""

import numpy as np
from scipy.linalg import block_diag

from latentia.engine.mixture import Mixture
from latentia.engine.newton import observed_information
from latentia.gates.constant import ConstantGate
from latentia.inference.design import Design
from latentia.inference.information import Information, inverse_information
from latentia.inference.uncertainty import AsymptoticCovariance
from latentia.models.rbf_lpa.training import Candidate, Training


def profile_errors(
    training: Training, candidate: Candidate, design: Design
) -> tuple[Mixture[ConstantGate], dict[str, AsymptoticCovariance]]:
    """A plain mixture of the same profiles, and its "robust" and "observed" covariances.

    They are a penalised likelihood's, with the network's size, penalty and predictors as given.
    The plain mixture's shares mean nothing.
    """
    mixture, theta, penalty = candidate.mixture, candidate.theta, candidate.penalty
    plain = Mixture(ConstantGate(training.k), training.path.family(training.k))
    gate, profiles = mixture.gate.n_parameters, plain.family.n_parameters
    information = Information(mixture, theta, training.people(candidate), design)
    prior = block_diag(
        mixture.gate.shrinkage(np.eye(gate), penalty.gate.repeat(gate)),
        np.zeros((profiles, profiles)),
        penalty.slopes * np.eye(penalty.n_slopes),
    )
    matrix = observed_information(mixture, theta, information.sample) + prior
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
