/**
 * Weighted log probability of events that lie below, above or between points of the link's
 * distribution. Binomial, cumulative and sequential likelihoods are all products of such events.
 *
 * @param x Points: one for each event below, one for each above, then the upper ends of the
 *          events between, and last their lower ends
 * @param weight How often each event was seen, in the same order
 */
real events_log_likelihood(int link, vector x, data vector weight, int n_below, int n_above) {
  int n = rows(weight);
  int n_between = n - n_below - n_above;
  vector[rows(x)] cdf = link_cdf_values(link, x);
  vector[n] probability = append_row(
    append_row(head(cdf, n_below), 1 - cdf[(n_below + 1):(n_below + n_above)]),
    cdf[(n - n_between + 1):n] - tail(cdf, n_between));
  real in_tails = 0;
  for (i in 1:n) {
    // Subtraction leaves a small probability few digits, so those are redone on the log scale.
    if (probability[i] < 1e-6) {
      probability[i] = 1;
      if (i <= n_below) in_tails += weight[i] * log_below(link, x[i]);
      else if (i <= n_below + n_above) in_tails += weight[i] * log_above(link, x[i]);
      else in_tails += weight[i] * log_between(link, x[i + n_between], x[i]);
    }
  }
  return in_tails + dot_product(weight, log(probability));
}

/**
 * Adjacent-category log likelihood.
 *
 * @param x Each cell's point at the first step, then at the second, and so on
 * @param passed For each point, the observations whose category lies above that step
 * @param weight Observations in each cell
 */
real adjacent_log_likelihood(int link, vector x, data vector passed, data vector weight) {
  int n = rows(weight);
  int n_steps = rows(x) %/% n;
  vector[rows(x)] log_odds = x;
  if (link != LINK_LOGIT()) {
    for (i in 1:rows(x)) log_odds[i] = log_below(link, x[i]) - log_above(link, x[i]);
  }
  // Horner's rule for log(1 + odds_1 + odds_1 odds_2 + ...).
  vector[n] log_total = log1p_exp(tail(log_odds, n));
  for (k in 2:n_steps) {
    log_total = log1p_exp(segment(log_odds, (n_steps - k) * n + 1, n) + log_total);
  }
  return dot_product(passed, log_odds) - dot_product(weight, log_total);
}

/** Poisson log likelihood with log mean `eta`, less its `count_constant`. */
real poisson_log_likelihood(data vector y, vector eta, data vector weight) {
  return dot_product(weight .* y, eta) - dot_product(weight, exp(eta));
}

/**
 * Negative binomial log likelihood with log mean `eta`.
 *
 * @param tally Each distinct positive count, and how often it was seen
 */
real negbinomial_log_likelihood(data vector y, vector eta, real shape, data vector weight,
                                data matrix tally) {
  vector[rows(y)] log_odds = eta - log(shape);
  vector[rows(y)] log_total = log1p_exp(log_odds);
  real total = dot_product(weight .* y, log_odds) - dot_product(weight .* y, log_total)
               - shape * dot_product(weight, log_total);
  for (i in 1:rows(tally)) total -= tally[i, 2] * (log(tally[i, 1]) + lbeta(tally[i, 1], shape));
  return total;
}

/** The part of a Poisson or binomial log likelihood that no parameter changes. */
real count_constant(int family, data vector y, data vector trials, data vector weight) {
  if (family == FAMILY_POISSON()) return -dot_product(weight, lgamma(y + 1));
  if (family == FAMILY_BINOMIAL()) return dot_product(weight, lchoose(trials, y));
  return 0;
}
