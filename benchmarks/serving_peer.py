"""A hand-tuned BentoML API over the same trees: a key, typed input, and nothing else."""

import gc
import hmac
import os

import bentoml
import lightgbm
import numpy as np


@bentoml.service(workers=1, traffic={"timeout": 2}, logging={"access": {"enabled": False}})
class Peer:
    def __init__(self):
        self.booster = lightgbm.Booster(model_file=os.environ["PEER_TREES"])
        self.key = f"Bearer {os.environ['RISKOPS_API_KEY']}"
        gc.freeze()

    @bentoml.api
    async def predict(self, rows: list[dict[str, float]], ctx: bentoml.Context) -> dict:
        if not hmac.compare_digest(ctx.request.headers.get("authorization", ""), self.key):
            raise bentoml.exceptions.BadInput("Wrong key.")
        matrix = np.array([list(row.values()) for row in rows])
        return {"risks": self.booster.predict(matrix, num_threads=1).tolist()}
