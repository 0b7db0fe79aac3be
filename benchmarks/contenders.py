"""The trainers under comparison, behind scikit-learn's interface, each on one thread."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import sklearn.svm
from libsvm import svm as libsvm
from libsvm import svmutil
from sklearn.metrics.pairwise import laplacian_kernel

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


class OnLaplacianMatrix:
    """scikit-learn lacks this kernel, so its SVM gets the matrix. Computing that is timed too."""

    def __init__(self, kernel, gamma, **options):
        self._values = partial(laplacian_kernel, gamma=gamma)
        self._model = _either_form(sklearn.svm)(kernel="precomputed", **options)

    def fit(self, X, y):
        self._X = X
        self._model.fit(self._values(X), y)
        return self

    def predict(self, X):
        """Only the support vectors' columns are read, so only they are computed."""
        values = np.zeros((len(X), len(self._X)))
        values[:, self.support_] = self._values(X, self._X[self.support_])
        return self._model.predict(values)

    def __getattr__(self, name):
        return getattr(self._model, name)


@dataclass(frozen=True)
class Contender:
    name: str
    make: Callable
    convert: Callable = lambda X, y: X
    takes_c: bool = False  # in place of nu


def _either_form(library, **fixed):
    return lambda **options: (library.SVC if "C" in options else library.NuSVC)(**options, **fixed)


OURS = Contender("svmbounds", _either_form(svmbounds))
SCIKIT_LEARN = Contender("scikit-learn", _either_form(sklearn.svm))
PRECOMPUTED = Contender("scikit-learn, precomputed", OnLaplacianMatrix)
LIBSVM = Contender("libsvm", Libsvm, Libsvm.convert)
LIBLINEAR = Contender(
    "LIBLINEAR",
    lambda kernel, **options: sklearn.svm.LinearSVC(**options, loss="hinge", random_state=0),
    takes_c=True,
)


def intelex():
    """A list of Intel's extension, or an empty one."""
    try:
        import sklearnex.svm
    except ImportError:
        print("scikit-learn-intelex is not installed (it needs x86-64), so it is left out.\n")
        return []
    logging.getLogger("sklearnex").setLevel(logging.ERROR)
    make = _either_form(sklearnex.svm, n_jobs=1)
    return [Contender("intelex", make, lambda X, y: X.astype(np.float32))]
