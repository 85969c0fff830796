/**
 * Map reals into their ranges, adding the log Jacobian.
 *
 * @param lowest, highest The bounds of each element. No element has an upper bound alone.
 */
vector into_range_jacobian(vector free, data vector lowest, data vector highest) {
  vector[rows(free)] value = free;
  for (i in 1:rows(free)) {
    if (!is_inf(highest[i])) {
      value[i] = lower_upper_bound_jacobian(free[i], lowest[i], highest[i]);
    } else if (!is_inf(lowest[i])) {
      value[i] = lower_bound_jacobian(free[i], lowest[i]);
    }
  }
  return value;
}

/**
 * Log density of one prior, before any truncation.
 *
 * @param a The distribution's arguments, in Stan's order. A beta's are its two shapes and its
 *          lower end; its upper end is 1.
 */
real log_prior(int prior, real x, data vector a) {
  if (prior == PRIOR_NORMAL()) return normal_lpdf(x | a[1], a[2]);
  if (prior == PRIOR_STUDENT_T()) return student_t_lpdf(x | a[1], a[2], a[3]);
  if (prior == PRIOR_CAUCHY()) return cauchy_lpdf(x | a[1], a[2]);
  if (prior == PRIOR_LOGISTIC()) return logistic_lpdf(x | a[1], a[2]);
  if (prior == PRIOR_UNIFORM()) return -log(a[2] - a[1]);
  if (prior == PRIOR_EXPONENTIAL()) return exponential_lpdf(x | a[1]);
  if (prior == PRIOR_GAMMA()) return gamma_lpdf(x | a[1], a[2]);
  if (prior == PRIOR_INV_GAMMA()) return inv_gamma_lpdf(x | a[1], a[2]);
  if (prior == PRIOR_LOGNORMAL()) return lognormal_lpdf(x | a[1], a[2]);
  if (prior == PRIOR_BETA()) return beta_lpdf((x - a[3]) / (1 - a[3]) | a[1], a[2]) - log1m(a[3]);
  return 0;
}
