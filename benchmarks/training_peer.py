"""The nested cross-validation that a competent engineer writes by hand; or FLAML, given seconds.

Run by training.py, which prepares the folder.
"""

import json
import sys
from pathlib import Path

import numpy as np
import optuna
import pandas as pd
from joblib import Parallel, delayed
from sklearn.metrics import log_loss

folder = Path(sys.argv[1])
X = pd.read_parquet(folder / "rows.parquet")
y = X.pop("y").to_numpy()
folds = pd.read_parquet(folder / "folds.parquet")
search = json.loads((folder / "search.json").read_text())
PATIENCE = 30


def fit_lightgbm(params, train, valid=None):
    import lightgbm

    model = lightgbm.LGBMClassifier(**params, verbosity=-1)
    if valid is None:
        return model.fit(X[train], y[train]), None
    stop = [lightgbm.early_stopping(PATIENCE, verbose=False)]
    model.fit(X[train], y[train], eval_set=[(X[valid], y[valid])], callbacks=stop)
    return model, model.best_iteration_


def fit_xgboost(params, train, valid=None):
    from xgboost import XGBClassifier

    if valid is None:
        return XGBClassifier(**params, enable_categorical=True).fit(X[train], y[train]), None
    model = XGBClassifier(**params, enable_categorical=True, early_stopping_rounds=PATIENCE)
    model.fit(X[train], y[train], eval_set=[(X[valid], y[valid])], verbose=False)
    return model, model.best_iteration + 1


def fit_linear(params, train, valid=None):
    from sklearn.compose import make_column_selector, make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    levels = OneHotEncoder(min_frequency=11, handle_unknown="infrequent_if_exist")
    columns = make_column_transformer(
        (levels, make_column_selector(dtype_include="category")),
        remainder=make_pipeline(SimpleImputer(strategy="median"), StandardScaler()),
    )
    strength = 1 / (params["penalty"] * train.sum())
    model = LogisticRegression(C=strength, l1_ratio=params["l1_ratio"], solver="saga", tol=1e-2)
    return make_pipeline(columns, model).fit(X[train], y[train]), None


fit = {"lightgbm": fit_lightgbm, "xgboost": fit_xgboost, "linear": fit_linear}[search["algorithm"]]


def validation_loss(params, train, valid):
    model, rounds = fit(params, train, valid)
    return log_loss(y[valid], model.predict_proba(X[valid])[:, 1]), rounds


def tune_and_fit(inner):
    def objective(trial):
        params = dict(search["fixed"])
        for key, span in search["space"].items():
            kind = type(params[key])
            suggest = trial.suggest_int if kind is int else trial.suggest_float
            params[key] = suggest(key, kind(span["low"]), kind(span["high"]), log=span["log"])
        # The boosters use every core themselves; saga does not, so its folds run side by side.
        losses, rounds = zip(
            *Parallel(-1 if fit is fit_linear else 1, prefer="threads")(
                delayed(validation_loss)(params, (inner >= 0) & (inner != k), inner == k)
                for k in range(3)
            ),
            strict=True,
        )
        kept = {"n_estimators": round(np.mean(rounds))} if rounds[0] else {}
        trial.set_user_attr("params", params | kept)
        return np.mean(losses)

    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0))
    study.optimize(objective, search["trials"])
    return fit(study.best_trial.user_attrs["params"], inner >= 0)[0]


def flaml(inner):
    from flaml import AutoML

    model, seconds = AutoML(), float(sys.argv[2]) / folds.shape[1]
    train = inner >= 0
    model.fit(
        X[train], y[train], task="classification", metric="log_loss", time_budget=seconds, verbose=0
    )
    return model


risk = np.empty(len(y))
for name in folds:
    inner = folds[name].to_numpy()
    model = (flaml if len(sys.argv) > 2 else tune_and_fit)(inner)
    if (inner < 0).any():
        risk[inner < 0] = model.predict_proba(X[inner < 0])[:, 1]
np.save(folder / "peer.npy", risk)
