# Outside benchmarks, beside their authors' figures
_target_: regiv.experiments.exhibits.benchmarks.Benchmarks
