import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def people():
    """Made-up rows in which nothing separates the outcome."""
    random, n = np.random.default_rng(0), 400
    table = pd.DataFrame(
        {
            "age": random.integers(18, 80, n),
            "fare": random.lognormal(2, 0.5, n),
            "sex": random.choice(["male", "female"], n),
            "port": random.choice(["Cork", "Brest", "Aden"], n),
        }
    )
    score = 0.02 * (table.age - 50) + (table.sex == "female") + random.logistic(size=n)
    return table.assign(lived=np.where(score > 0.5, "yes", "no"))
