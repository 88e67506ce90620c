"""Hansen's test of overidentifying restrictions."""

from regiv.diagnostics.score_test import Test, score_test
from regiv.estimators.operators.two_stage.features import TwoStageFeatures


def overidentification(linear: TwoStageFeatures) -> Test:
    """Hansen's J: the residuals of two-stage least squares against the instruments that it leaves over."""
    parts = linear.sample.parts(linear.width)
    return score_test(linear.sample, (rows.y[:, None] * rows.b for rows in map(linear.rows, parts)))
