# One slope, with many instruments that may all be faint
_target_: scripts.held_out_models.instruments
