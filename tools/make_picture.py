"""Draw docs/pictures.png, which the README shows: python tools/make_picture.py"""

import io
from pathlib import Path

import numpy as np
from matplotlib import pyplot
from PIL import Image  # comes with matplotlib

import fastinv as fi

pyplot.rcParams.update({"font.size": 9, "axes.spines.top": False, "axes.spines.right": False})
figure, (left, middle, right) = pyplot.subplots(1, 3, figsize=(10.5, 3.2), layout="constrained")

fi.plot.inversion(fi.Exponential(), ax=left).set_title("A draw is ppf(u)")
fi.plot.change_of_variables(fi.Normal(0, 0.6), np.exp, ax=middle)
middle.set_title("Y = exp(X): each band keeps its probability")
mixture = fi.Mixture([fi.Normal(-1.5, 0.5), fi.Gamma(3, 0.6)], [0.4, 0.6]).truncate(-2, 5)
fi.plot.histogram(mixture, 1_000_000, rng=0, bins=70, ax=right).set_title("A truncated mixture")

figure.savefig(buffer := io.BytesIO(), dpi=120)
picture = Image.open(buffer).convert("RGB").quantize(128)  # a third of the size
picture.save(Path(__file__).parent.parent / "docs" / "pictures.png", optimize=True)
