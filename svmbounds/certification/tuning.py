"""Every constant of the estimated intervals that was chosen by simulation, with its reason.

docs/evidence/cross-validation.md shows where each enters, and docs/evidence/audit.md on what
it was chosen.
"""

from typing import NamedTuple

import numpy as np


class Dependence(NamedTuple):
    """By how much the dependence between folds raises a variance.

    Every row trains the models that the others are tested on. That matters more, the larger the
    share r of the variance that lies between the repeats.
    """

    least: float
    per_share: float
    most: float
    # One repeat cannot show how stable the fit is, and does not average out its folds' luck.
    of_one_repeat: float

    def factor(self, r: float) -> float:
        if np.isnan(r):
            return self.of_one_repeat
        return min(self.least + self.per_share * r, self.most)


# Labels that no repeat changes are as good as a test set's.
OF_LABELS = Dependence(1.0, 1.5, 1.6, 1.8)
# A row that only some repeats call positive raises r, although it is right or wrong in all alike.
OF_PREDICTIVE_VALUES = Dependence(1.0, 0.4, 1.6, 1.8)
# A score moves with every training row even where no label does, so a small r means more.
OF_SCORES = Dependence(1.2, 2.0, 2.0, 2.0)
# A slope is steep where a model's risks happen to suit the very rows that the folds share.
OF_SLOPES = Dependence(2.0, 0.0, 2.0, 2.0)
# Two models differ on the rows near their boundaries, which are those that a refit changes.
OF_DIFFERENCES_IN_LABELS = Dependence(2.0, 0.0, 2.0, 2.0)
# Here r is that of the less stable model, which the folds misjudge the most.
OF_DIFFERENCES_IN_SCORES = Dependence(1.45, 3.0, 2.4, 2.4)

# A curve that steepens gains more from the last rows than its straight extension, and that gain
# falls unevenly on the classes and subgroups.
LEARNING, LEARNING_IN_A_PART = 1.15, 2.0
# Two models' rankings rise and fall together with the training rows, so in a difference only this
# share of their spreads counts. Their thresholds, and so their labels, do not.
UNSHARED_SPREAD = 0.5
# A class's outermost row is often misclassified when held out, even if the final model never errs
# on that class. So the lower end of a class's rate discounts this many mistakes.
DISCOUNTED_MISTAKES = 1.0
# The rows that a resample leaves out were predicted by models trained on the rows that it kept, so
# this share of a search's luck survives the bootstrap.
SURVIVING_LUCK = 1 / 3
# A search that kept only labels flatters a measure of scores by this share of what it does the
# error, each relative to its size.
OPTIMISM_IN_SCORES = 2 / 3
# A few mistakes cannot show that they do not cluster, so a design effect starts from this many
# groups of identical rows.
IMAGINED_GROUPS = 2.0
# A sample can lack the rare rows that two models rank far apart. An imagined one is this many times
# as far apart as a typical one, which counts as at least this share of the ranks. Risks can differ
# by more than their ranks do.
IMAGINED_DISTANCE, LEAST_RANK_DISTANCE = {"scores": 2.0, "probabilities": 3.0}, 0.1
# A few positive rows usually lack the worst, so a measure of ranking imagines this many of them.
IMAGINED_IN_AUC, IMAGINED_IN_PRECISION = 1.5, 2.0
# A sample can lack the sure but wrong risk that flattens a slope. An imagined one is this wrong.
IMAGINED_RESIDUAL = 0.7
# The folds of a model that knows nothing tend to rank worse than chance, as the model itself does
# not. This share of the shortfall counts as a gain of the final model.
WORSE_THAN_CHANCE = 0.5
# A model that knows nothing looks good by favouring the class that happens to be commoner in the
# sample: a choice between two. So its upper end is taken at δ/2, if its error is within this many
# standard errors of a coin's and it gives one answer to more than this share of the rows.
NEAR_A_COIN, FAVOURED_SHARE = 3.5, 0.55
# Standard errors between a fixed ν and the one that leaves no margin. Beyond the first, refusals
# hardly matter. Below the last, the exact allowance grows without limit, and no more is needed.
FAR_FROM_REFUSAL, NEAR_REFUSAL, NEAREST_TO_REFUSAL = 2.0, 1.5, 1.0
