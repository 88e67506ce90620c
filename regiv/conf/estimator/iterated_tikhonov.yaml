# Tikhonov applied repeatedly, which lowers its bias
_target_: regiv.IteratedTikhonov
