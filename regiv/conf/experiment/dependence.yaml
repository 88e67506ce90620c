# @package _global_
# Coverage with clustered and serially dependent rows, beside what ignoring the dependence gives
n: 1000
replications: 1000
rows: [case, estimator]
columns: []
cases:
  clusters: dgp=newey_powell dgp.cluster_size=20 dgp.within=0.6 estimator=guided,tikhonov
  few_clusters: dgp=newey_powell dgp.cluster_size=100 dgp.within=0.6 estimator=guided,tikhonov
  series: dgp=newey_powell dgp.autocorrelation=0.7 estimator=guided,tikhonov
  curves_clusters: dgp=brownian_bridge dgp.m0=0.02 dgp.points=22 dgp.cluster_size=20 dgp.within=0.6
  curves_series: dgp=brownian_bridge dgp.m0=0.02 dgp.points=22 dgp.autocorrelation=0.7
hydra:
  sweeper:
    params:
      dgp.declared: true,false
