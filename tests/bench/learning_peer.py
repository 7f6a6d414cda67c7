"""smartnoise-synth's MWEM at its defaults."""

import importlib.util
import sys
from unittest import mock

import numpy as np
from harness import command, timed

VERSION = "1.0.8"


def histogram(rows, bins):
    """`numpy.histogramdd` for codes. NumPy's own pads every axis: 32 GiB for 16 bits."""
    counts = np.bincount(np.ravel_multi_index(rows.T, bins), minlength=np.prod(bins))
    return counts.reshape(bins).astype(float), [np.linspace(0, size - 1, size + 1) for size in bins]


def fit_mwem(rows, epsilon):
    """The seconds that fitting takes, and the fitted weights."""
    if importlib.util.find_spec("snsynth") is None:
        command(sys.executable, "-m", "pip", "install", "--no-deps", f"smartnoise-synth=={VERSION}")
        importlib.invalidate_caches()
    from snsynth.mwem import MWEMSynthesizer
    from snsynth.transform import NoTransformer

    peer = MWEMSynthesizer(epsilon=epsilon)
    with mock.patch("numpy.histogramdd", histogram):
        seconds, _ = timed(lambda: peer.fit(rows, transformer=NoTransformer()))
    return seconds, peer.synthetic_histograms[0][0]
