import random
from pathlib import Path

WEIGHTS = [int(each) for each in (Path(__file__).parent / "weights.txt").read_text().split()]


def pack(seed, *, tries=(1, 2), score=sum):
    return {"x": max(score(random.sample(WEIGHTS, 2)) for _ in range(sum(tries)))}
