# The delta method at the estimated rank; the shortest, given a clear gap
_target_: regiv.RankCutoff
