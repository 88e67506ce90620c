"""The guided estimator by dense algebra, written from docs/methods alone and without sight of the source.

It takes one regressor, independent unweighted rows, numeric instruments and a significant first stage.
"""

from itertools import combinations, product
from types import SimpleNamespace

import numpy as np
from scipy import linalg, special, stats


def residual(on, values):
    return values - on @ np.linalg.lstsq(on, values, rcond=None)[0]


def components(columns, least=1e-6):
    """Principal components, largest first, and their variances."""
    variance, vectors = np.linalg.eigh(columns.T @ columns / len(columns))
    keep = np.flatnonzero(variance >= least)[::-1]
    return columns @ vectors[:, keep], variance[keep]


def ranks(values):
    return (stats.rankdata(values) - 0.5) / len(values)


def legendre(values, j):
    return np.sqrt(2 * j + 1) * special.eval_legendre(j, 2 * ranks(values) - 1)


def polynomials(values, rho):
    return [(rho / j) ** 2 * legendre(values, j) for j in range(1, int(np.ceil(2.5 * rho)) + 1)]


def spline_basis(x, count=24, evenness=0.4):
    """The knots, the matrix C, and the function S."""
    t = np.unique(x)
    if len(t) > count:
        place = (1 - evenness) * np.linspace(0, 1, len(t)) + evenness * (t - t[0]) / np.ptp(t)
        t = np.interp(np.linspace(0, 1, count), place, t)
    N = linalg.null_space(np.array([np.ones_like(t), t]))
    L, Q = np.linalg.eigh(N.T @ np.abs(t[:, None] - t) ** 3 @ N)
    C = N @ Q / np.sqrt(L)
    return t, C, lambda at: np.abs(at[:, None] - t) ** 3 @ C


def instrument_features(w, x, exogenous):
    """The main effects and the other features, before the controls are taken out."""
    n = len(x)
    rho = min(5 * (n / 500) ** 0.2, 12)
    continuous = [column for column in w.T if len(np.unique(column)) > 10]
    main, rest, factors = [], [], []
    if len(continuous) > 1:
        scores = np.column_stack([stats.norm.ppf(ranks(column)) for column in continuous])
        slopes = np.linalg.lstsq(np.c_[scores, exogenous], x, rcond=None)[0][: len(continuous)]
        rest += polynomials((scores * slopes).sum(axis=1), rho)
    for column in w.T:
        values = np.unique(column)
        if len(values) > 10:
            first, *higher = polynomials(column, rho if len(continuous) == 1 else 0.3 * rho)
            main.append(first)
            rest += higher
            factors.append([legendre(column, 1)])
        else:
            dummies = [(d - d.mean()) / np.sqrt(d.mean()) for d in column == values[:, None]]
            main += [1000 * d for d in dummies]
            factors.append(dummies)
    if len(factors) <= 8:
        for one, other in combinations(factors, 2):
            rest += [(0.3 * rho / 2) ** 2 * f * g for f, g in product(one, other)]
    return np.array(main).T, np.array(rest).reshape(-1, n).T


def first_stage(x, p, main, rest, leverage, k):
    """q, with the corrections for many instruments, scaled so that mean(q x) = 1."""
    n = len(x)
    moments = p.T @ x / n
    q = p @ moments
    scores = p * ((1 + (p**2).sum(axis=1) / n) * x - q)[:, None]
    omega = scores.T @ scores
    mu = np.trace(omega) / (n * (n - k))
    F = moments @ moments / mu
    if stats.f.sf(F, np.trace(omega) ** 2 / (omega**2).sum(), n - k) > 0.05:
        raise NotImplementedError("the first stage is not significant")
    d = (p**2).sum() / n
    if (d - 2) / np.sqrt(d * F) > 0.25:
        whole, variance = components(main)
        finer, r = components(residual(whole, rest))
        whole, finer = whole / np.sqrt(variance), finer / np.sqrt(r)
        t2 = (finer.T @ x / n) ** 2 / (mu / d)
        ratio = min(
            (lam * r for lam in 10.0 ** -np.arange(6)),
            key=lambda ratio: np.sum(np.log1p(ratio) + t2 / (1 + ratio)),
        )
        shrunk = np.c_[whole, finer * np.sqrt(ratio / (1 + ratio))]
        q = shrunk @ (shrunk.T @ x / n)
        own = (shrunk**2).sum(axis=1) / n
        d = own.sum()
        absorbed = np.average(leverage - 1 / n, weights=q**2)
        q = q - max(d - 2, 0) / d * own * x / (1 - absorbed)
    return q / np.mean(q * x)


def trusted_directions(a, b):
    """Rows s_k v_k', the features b_ik and the trust, where the trust is positive."""
    n = len(a)
    U, s, Vt = np.linalg.svd(b.T @ a / n)
    a, b = a @ Vt.T, b @ U
    fourth = (a**2).T @ b**2 / n
    nu = np.array([fourth[k:, k:].sum() / n for k in range(len(s))])
    tau = np.minimum.accumulate(np.maximum(1 - (0.15 * np.log(n) * nu / s**2) ** 2, 0))
    count = np.count_nonzero(tau)
    return s[:count, None] * Vt[:count], b[:, :count], tau[:count]


def curvature_prior(z, x, S, knots, C):
    """Step 1: the matrix B. The knots are in the units of z."""
    curved = residual(x[:, None], S)
    lam, e = np.linalg.eigh(curved.T @ curved / len(x))
    root = e * (np.maximum(lam, 0) / lam[-1]) ** 0.125 / np.sqrt(lam[-1])
    low, middle, high = np.quantile(z, stats.norm.cdf([-1.5, 0, 1.5]))
    up, down = high - middle, middle - low
    if min(up, down) > 0 and (skew := abs(np.log(up / down)) / 1.5) > 1e-8:
        u = knots - middle if up >= down else middle - knots
        delta = max(max(up, down) / np.expm1(1.5 * skew), -1.01 * u.min())
        log = np.log1p(u / delta) / skew
        k = np.arange(2, len(knots))
        cosines = 1.5 * (k / 2) ** -2.5 * np.cos(np.pi * np.outer((log - log.min()) / np.ptp(log), k))
        root = np.c_[root, min(skew / 0.8, 1) ** 2 * C.T @ np.c_[log, cosines]]
    square = np.linalg.qr(root.T, mode="r").T
    return square @ np.linalg.svd(curved @ square, full_matrices=False)[2].T


def control_function_estimate(y, z, x, functions, p, d, exogenous):
    """Step 2: the posterior mean and covariance of xi, the noise omega_0, and f."""
    n, size = functions.shape
    v = residual(p, x)
    v /= v.std()
    leading = p[:, d >= d[:4][-1] / 2]
    if leading.shape[1] > 12:
        leading = leading[:, :0]
    G = np.c_[
        stats.norm.ppf(ranks(z)),
        0.7 * v**2,
        0.2 * v**3,
        0.9 * abs(v),
        0.7 * np.tanh(1.5 * v),
        0.3 * np.cos(2 * v),
        0.3 * np.sin(2 * v),
        0.7 * v[:, None] * leading / leading.std(axis=0),
    ]
    out = np.c_[exogenous, p / p.std(axis=0), v]
    outcome, X = residual(out, y), residual(out, np.c_[functions, G])
    XX, Xy = X.T @ X, X.T @ outcome

    diffuse = y.var() * np.repeat([10, 1], [size, G.shape[1]])
    ridge = XX + np.diag(np.mean(outcome**2) / diffuse)
    e = outcome - X @ np.linalg.solve(ridge, Xy)
    f = np.trace(np.linalg.solve(ridge, XX))
    degrees = n - f - out.shape[1]
    omega0 = e @ e / degrees
    squares = X[:, : min(4, size)] ** 2
    noise = max(omega0, np.mean(e**2 @ squares / squares.mean(axis=0)) / degrees)

    means, covariances, evidence = [], [], []
    for kappa, one, two in product(np.logspace(-4, 3, 15), (0, 1), (0, 1)):
        variances = [kappa * y.var(), 0.1 * y.var(), 0.1 * omega0 * one, 0.1 * omega0 * two]
        sd = np.sqrt(np.repeat(variances, [size, 1, 6, leading.shape[1]]))
        precision = np.eye(len(sd)) + np.outer(sd, sd) * XX / noise
        inverse, score = np.linalg.inv(precision), sd * Xy / noise
        means.append((sd * (inverse @ score))[:size])
        covariances.append((np.outer(sd, sd) * inverse)[:size, :size])
        evidence.append((score @ inverse @ score - np.linalg.slogdet(precision)[1]) / 2)
    weights = special.softmax(evidence)
    mean = weights @ means
    spread = means - mean
    covariance = np.tensordot(weights, covariances, 1) + spread.T * weights @ spread
    return SimpleNamespace(mean=mean, covariance=covariance, omega0=omega0, f=f)


def update(prior, B, y_star, a, b, leverage, variance):
    """Step 3: xi, after the update by the instrument."""
    n, m = len(a), prior.mean
    rows, b, tau = trusted_directions(a, b)
    H, c, functions = rows @ B, b.T @ y_star / n, a @ B
    xi = m
    for _ in range(2):
        e2 = (y_star - functions @ xi) ** 2 / ((1 - leverage) * max(1 - (prior.f + 1) / n, 0.2))
        N = e2 @ b**2 / (n**2 * tau)
        means, evidence = [], []
        for share, deviation in product((1, 0), (0, 0.01, 0.1, 1, 10)):
            chance = (2 / 3 if share else 1 / 3) * (1 / 8 if deviation else 1 / 2)
            Pi = share * prior.covariance + deviation * variance * np.eye(len(m))
            V, surprise = H @ Pi @ H.T + np.diag(N), c - share * H @ m
            solved = np.linalg.solve(V, surprise)
            means.append(share * m + Pi @ H.T @ solved)
            evidence.append(np.log(chance) - (np.linalg.slogdet(V)[1] + surprise @ solved) / 2)
        xi = special.softmax(evidence) @ means
        if np.mean((functions @ (xi - m)) ** 2) < 0.01 * prior.omega0:
            break
    return xi


def guided(y, z, w, points, controls=None):
    """The guided estimate of phi at `points`, with the controls at their means."""
    y, z, points = (np.asarray(values, float) for values in (y, z, points))
    n, level = len(y), y.mean()
    w = np.asarray(w, float).reshape(n, -1)
    exogenous = np.ones((n, 1)) if controls is None else np.c_[np.ones(n), controls]
    leverage = (np.linalg.qr(exogenous)[0] ** 2).sum(axis=1)

    x, at = (z - z.mean()) / z.std(), (points - z.mean()) / z.std()
    knots, C, splines = spline_basis(x)
    S = splines(x)
    S_at = splines(at) - S.mean(axis=0)
    main, rest = instrument_features(w, x, exogenous)
    y, x, S, main, rest = (residual(exogenous, values) for values in (y, x, S, main, rest))
    p, d = components(np.c_[main, rest])
    p = p / np.sqrt(d + 1)
    q = first_stage(x, p, main, rest, leverage, exogenous.shape[1])

    theta = np.zeros(S.shape[1])
    if len(theta):
        y_star, a = y - x * np.mean(q * y), S - np.outer(x, q @ S / n)
        b = p @ linalg.null_space([p.T @ x])
        B = curvature_prior(z, x, S, z.mean() + z.std() * knots, C)
        prior = control_function_estimate(y, z, x, S @ B, p, d, exogenous)
        theta = B @ update(prior, B, y_star, a, b, leverage, y.var())
    return level + at * np.mean(q * (y - S @ theta)) + S_at @ theta  # Step 4
