# Two normal samples of unequal sizes and variances
_target_: location.two_groups
