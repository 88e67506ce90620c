"""The kinds of model."""

from enum import StrEnum

MOST_NONPARAMETRIC_REGRESSORS = 10
# Up to so many, the model is nonparametric unless another is asked for, and has bands.
FEW_REGRESSORS = 2


class Model(StrEnum):
    NONPARAMETRIC = "nonparametric"
    """Y = phi(Z) + U, where phi is a function of the values of Z."""
    LINEAR = "linear"
    """Y = Z'phi + U, with a separate slope for each column of Z."""
    FUNCTIONAL = "functional"
    """Y = <Z, phi> + U, where Z is a curve or a long vector."""

    @property
    def has_coefficients(self) -> bool:
        """Whether phi has one value for each column of z."""
        return self is not Model.NONPARAMETRIC


def usual_model(columns: int) -> Model:
    """For so many columns of z, where nothing else says which model is meant."""
    return Model.NONPARAMETRIC if columns <= FEW_REGRESSORS else Model.FUNCTIONAL
