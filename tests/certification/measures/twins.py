"""The measures of two classes, from scikit-learn and statsmodels."""

import numpy as np
import statsmodels.api as sm
from scipy.special import logit
from sklearn import metrics


def scikit_learns(y, called, risks, weights=None):
    y, called, risks = map(np.asarray, (y, called, risks))
    by = {"sample_weight": weights}
    positive_ratio, negative_ratio = metrics.class_likelihood_ratios(y, called, **by)
    line = sm.GLM(y, sm.add_constant(logit(risks)), sm.families.Binomial(), freq_weights=weights)
    return {
        "error": metrics.zero_one_loss(y, called, **by),
        "balanced-accuracy": metrics.balanced_accuracy_score(y, called, **by),
        "sensitivity": metrics.recall_score(y, called, **by),
        "specificity": metrics.recall_score(y, called, pos_label=0, **by),
        "ppv": metrics.precision_score(y, called, **by),
        "npv": metrics.precision_score(y, called, pos_label=0, **by),
        "auc": metrics.roc_auc_score(y, risks, **by),
        "f1": metrics.f1_score(y, called, **by),
        "mcc": metrics.matthews_corrcoef(y, called, **by),
        "lr+": positive_ratio,
        "lr-": negative_ratio,
        "average-precision": metrics.average_precision_score(y, risks, **by),
        "brier": metrics.brier_score_loss(y, risks, **by),
        "calibration-slope": line.fit().params[1],
        "observed-expected": np.average(y, weights=weights) / np.average(risks, weights=weights),
    }
