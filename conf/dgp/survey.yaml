# Two instruments and a control, with rows that are sampled in several ways
_target_: scripts.survey.Survey
