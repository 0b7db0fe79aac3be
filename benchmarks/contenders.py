"""The trainers under comparison, behind scikit-learn's interface, each on one thread."""

import logging
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import sklearn.svm
from libsvm import svm as libsvm
from libsvm import svmutil

import svmbounds


class Libsvm:
    """libsvm-official. Rows arrive converted, so that only LIBSVM's own work is timed."""

    def __init__(self, nu, kernel="rbf", gamma=1.0):
        self._options = f"-s 1 -t {0 if kernel == 'linear' else 2} -n {nu} -g {gamma} -m 200 -q"

    @staticmethod
    def convert(X, y):
        return libsvm.svm_problem(y.astype(float), X)

    def fit(self, problem, _):
        self._model = svmutil.svm_train(problem, libsvm.svm_parameter(self._options))
        return self

    def predict(self, problem):
        predict = libsvm.libsvm.svm_predict
        return np.array([predict(self._model, problem.x[row]) for row in range(problem.l)])

    @property
    def support_(self):
        return np.array(self._model.get_sv_indices()) - 1

    @property
    def dual_coef_(self):
        return np.array(self._model.get_sv_coef()).T


@dataclass(frozen=True)
class Contender:
    name: str
    make: Callable
    convert: Callable = lambda X, y: X


OURS = Contender("svmbounds", svmbounds.NuSVC)
SCIKIT_LEARN = Contender("scikit-learn", sklearn.svm.NuSVC)


def peers():
    found = [SCIKIT_LEARN, Contender("libsvm", Libsvm, Libsvm.convert)]
    try:
        import sklearnex.svm
    except ImportError:
        print("scikit-learn-intelex is not installed (it needs x86-64), so it is left out.\n")
        return found
    logging.getLogger("sklearnex").setLevel(logging.ERROR)
    intelex = Contender(
        "intelex",
        lambda **options: sklearnex.svm.NuSVC(n_jobs=1, **options),
        lambda X, y: X.astype(np.float32),
    )
    return [*found, intelex]
