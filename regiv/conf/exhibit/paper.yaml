# The paper's Table 1 and Figure 1, beside the published values
_target_: regiv.experiments.exhibits.paper.TableAndFigure
