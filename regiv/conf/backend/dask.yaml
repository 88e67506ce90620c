# A dask cluster, given its scheduler's address
_target_: regiv.Dask
