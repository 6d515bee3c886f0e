"""`python -m synthmill.models.text.calibration` fits the weights again, and replaces their file."""

from concurrent.futures import ProcessPoolExecutor
from itertools import chain
from multiprocessing import get_context

import typer
from tqdm import tqdm

from synthmill.domains.text.checks.model import WEIGHTS
from synthmill.models.text.calibration.fitting import as_file, fit
from synthmill.models.text.calibration.labels import labelled_rounds


def main(jobs: int = 11_000) -> None:
    # A fork would copy torch's threads in the middle of their work.
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        played = tqdm(pool.map(labelled_rounds, range(jobs), chunksize=8), "filling", jobs)
        rounds = list(chain.from_iterable(played))
    WEIGHTS.write_bytes(as_file(fit(rounds)))


if __name__ == "__main__":
    typer.run(main)
