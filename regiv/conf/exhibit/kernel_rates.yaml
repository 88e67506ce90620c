# The kernel estimator's risk against the paper's bounds
_target_: regiv.experiments.exhibits.kernel_rates.KernelRates
