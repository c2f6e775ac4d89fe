"""How the network was trained, in sentences, and the works that they cite."""

from latentia.rbf.options import SEQUENTIAL, Options
from latentia.report.rbf.subject import Subject
from latentia.report.references import Citations, Work

WORKS = {
    "chen": Work(
        "Chen, S.; Cowan, C. F. N.; Grant, P. M.",
        1991,
        "Orthogonal least squares learning algorithm for radial basis function networks",
        "IEEE Transactions on Neural Networks, 2(2), 302–309",
    ),
    "kadirkamanathan": Work(
        "Kadirkamanathan, V.; Niranjan, M.",
        1993,
        "A function estimation approach to sequential learning with neural networks",
        "Neural Computation, 5(6), 954–975",
    ),
    "moody": Work(
        "Moody, J.; Darken, C. J.",
        1989,
        "Fast learning in networks of locally-tuned processing units",
        "Neural Computation, 1(2), 281–294",
    ),
    "platt": Work(
        "Platt, J.",
        1991,
        "A resource-allocating network for function interpolation",
        "Neural Computation, 3(2), 213–225",
    ),
    "poggio": Work(
        "Poggio, T.; Girosi, F.",
        1990,
        "Networks for approximation and learning",
        "Proceedings of the IEEE, 78(9), 1481–1497",
    ),
    "titsias": Work(
        "Titsias, M.",
        2009,
        "Variational learning of inducing variables in sparse Gaussian processes",
        "Proceedings of Machine Learning Research, 5, 567–574",
    ),
}


def learner_sentences(subject: Subject, cite: Citations) -> list[str]:
    options = Options(**{key: subject.options[key] for key in Options._fields})
    codes, rule = [f"learner-{options.learner}"], options.width_rule
    if options.learner == "generalized":
        codes.append(f"centres-{options.centres or 'kmeans'}")
    if options.learner in ("generalized", "regularization"):
        codes.append(f"widths-{rule if isinstance(rule, str) else 'given'}")
    if options.learner == "generalized":
        codes.append(f"training-{options.training or 'closed'}")
    if options.descends:
        codes.append("steps-plain" if options.learning_rate else "steps-lbfgs")
    if options.learner in SEQUENTIAL:
        codes.append("passes")
    elif options.learner != "auto":
        codes.append("penalty-chosen" if options.penalty is None else "penalty-given")
    codes += ["calibrated"] * bool(subject.classes)
    values = {"width": rule, "rate": options.learning_rate, "passes": options.epochs or 1}
    values |= {"units": subject.network["k"], "penalty": subject.network["penalty"]}
    return [subject.say(code, cite=cite, **values) for code in [*codes, "size"]]
