# Ridge regression, tuned by leaving one out
_target_: sklearn.linear_model.RidgeCV
alphas: [1, 3, 10, 30, 100, 300]
