# The bootstrap at the estimated rank
_target_: regiv.RankBootstrap
