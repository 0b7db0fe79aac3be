"""What an analyst would write with scikit-learn alone: tune an SVM, then cross-validate it."""

import sys

import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.model_selection import GridSearchCV, RepeatedStratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

X = pd.read_csv(sys.argv[1])
y = X.pop("label")
prepare = make_column_transformer(
    (StandardScaler(), make_column_selector(dtype_include="number")),
    remainder=OneHotEncoder(handle_unknown="ignore"),
)
grid = {"svc__C": [0.1, 1, 10, 100], "svc__gamma": [0.001, 0.01, 0.1, 1]}
search = GridSearchCV(make_pipeline(prepare, SVC()), grid).fit(X, y)
folds = RepeatedStratifiedKFold(n_splits=10, n_repeats=3, random_state=0)
print(1 - cross_val_score(search.best_estimator_, X, y, cv=folds).mean())
