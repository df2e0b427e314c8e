"""The rating at which reviews turn from complaint to praise, as their texts show it."""

import numpy as np

from prag_ray.data.reviews.ratings import Scale

LEAST = 30  # reviews on either side of the turn
MARGIN = 0.2  # how far from even a rating's texts must lean to overrule the scale


def find_neutral(ratings: np.ndarray, praise: np.ndarray, scale: Scale) -> float:
    """`praise` is the share of each review's verdicts that are praise.

    The midpoint stands unless it would put many reviews on the side that their texts clearly
    are not on.
    """
    from sklearn.isotonic import IsotonicRegression

    if not scale.rated or len(ratings) < 2 * LEAST:
        return scale.midpoint
    leaning = IsotonicRegression().fit_transform(ratings, praise) - 0.5
    misplaced = (np.abs(leaning) > MARGIN) & (leaning * (ratings - scale.midpoint) < 0)
    if misplaced.sum() < max(LEAST, len(ratings) / 20):
        return scale.midpoint
    levels, firsts = np.unique(ratings, return_index=True)
    below, above = (leaning < 0).sum(), (leaning > 0).sum()
    if not below or not above:  # all lean one way, so the turn lies past the end
        step = (scale.high - scale.low) / 20
        return float(levels[0] - step if above else levels[-1] + step)
    turn = np.flatnonzero(leaning[firsts] >= 0)[0]
    around = slice(turn - 1, turn + 1)
    return round(float(np.interp(0, leaning[firsts][around], levels[around])), 2)
