"""What is known about each kernel. It imports no compiled code, so the command line can list it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal


@dataclass(frozen=True)
class KernelFacts:
    """One row of the table of kernels."""

    parameters: tuple[str, ...] = ()
    """Which of `degree`, `gamma` and `coef0` its formula holds."""
    domain: Literal["unit ball", "[0, 2π]"] | None = None
    """Where the samples must lie, if not anywhere."""
    takes_sparse: bool = True
    positive_semidefinite: bool = True
    """Known to be so on any samples, provided that `coef0`, if it has one, is not negative."""
    universal: bool = False
    """In Steinwart's sense: its functions approximate every continuous one on a compact set."""
    unit_diagonal: bool = False
    """k(x, x) = 1 for every x."""
    distance_power: int | None = None
    """The p of a radial kernel, exp(-γ·Σ|x - z|^p)."""
    libsvm_name: str | None = None
    libsvm_number: int | None = None
    """The value of `svm-train -t`."""
    gamma_from_q: Callable[[float], float] | None = None
    """For kernels whose width may be given as Steinwart's `q` instead."""
    is_linear: bool = False
    """The model is a hyperplane in the space of the features."""
    is_precomputed: bool = False
    """`X` holds kernel values against the training samples, not features."""
    has_formula: bool = True
    """We compute its values ourselves: it is neither precomputed nor the user's function."""

    def uses_gamma(self, q: float | None = None) -> bool:
        """Whether the `gamma` parameter matters. A Fourier kernel's `q` takes its place."""
        return "gamma" in self.parameters and (q is None or self.gamma_from_q is None)

    def gamma_only_rescales(self, coef0: float) -> bool:
        """Whether `gamma` is a constant factor of the kernel, as in a homogeneous polynomial."""
        return "degree" in self.parameters and coef0 == 0


_normalised = partial(KernelFacts, ("gamma",), universal=True, unit_diagonal=True)

KERNELS = {
    "linear": KernelFacts(libsvm_name="linear", libsvm_number=0, is_linear=True),
    "poly": KernelFacts(("degree", "gamma", "coef0"), libsvm_name="polynomial", libsvm_number=1),
    "sigmoid": KernelFacts(
        ("gamma", "coef0"), positive_semidefinite=False, libsvm_name="sigmoid", libsvm_number=3
    ),
    "precomputed": KernelFacts(
        takes_sparse=False,
        positive_semidefinite=False,
        libsvm_name="precomputed",
        libsvm_number=4,
        is_precomputed=True,
        has_formula=False,
    ),
    "rbf": _normalised(distance_power=2, libsvm_name="rbf", libsvm_number=2),
    # Its Fourier transform, a product of Cauchy densities, is positive everywhere.
    "laplacian": _normalised(distance_power=1),
    "exponential": KernelFacts(("gamma",), universal=True),
    "vovk": KernelFacts(("gamma",), "unit ball", universal=True),
    "strong-fourier": _normalised("[0, 2π]", False, gamma_from_q=lambda q: q / (1 - q)),
    "weak-fourier": _normalised("[0, 2π]", False, gamma_from_q=lambda q: 1 / q),
}
_USERS_FUNCTION = KernelFacts(positive_semidefinite=False, has_formula=False)

KERNEL_NAMES = tuple(KERNELS)
UNIVERSAL_KERNELS = tuple(name for name, facts in KERNELS.items() if facts.universal)
FOURIER_KERNELS = tuple(name for name, facts in KERNELS.items() if facts.gamma_from_q)


def kernel_facts(kernel: Any) -> KernelFacts:
    """Look up an estimator's `kernel` parameter. Of anything not in the table nothing is known.

    >>> kernel_facts("poly").libsvm_name, kernel_facts(min).uses_gamma()
    ('polynomial', False)
    """
    return KERNELS.get(kernel, _USERS_FUNCTION) if isinstance(kernel, str) else _USERS_FUNCTION
