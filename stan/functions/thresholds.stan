/**
 * Ordered thresholds, adding the log Jacobian.
 *
 * @param hazards For each category but the last, the logit of stopping there once it is reached.
 *                Unlike gaps between thresholds, these are nearly independent in the posterior.
 */
vector ordered_thresholds_jacobian(vector hazards) {
  vector[rows(hazards)] log_survival = cumulative_sum(log1m_inv_logit(hazards));
  vector[rows(hazards)] log_cumulative = log1m_exp(log_survival);
  jacobian += sum(log_inv_logit(hazards)) - sum(log_cumulative);
  return log_cumulative - log_survival;
}

/** Ordered thresholds whose category probabilities, at a predictor of 0, have these hazards. */
vector dirichlet_thresholds(int link, vector hazards) {
  return link_quantiles(link, cumulative_sum(log1m_inv_logit(hazards)));
}

/** Log density of the hazards when the category probabilities are a symmetric Dirichlet. */
real dirichlet_hazards_lpdf(vector hazards, data real concentration) {
  int n = rows(hazards);
  vector[n] log_passed = log1m_inv_logit(hazards);
  vector[n] categories_left = reverse(linspaced_vector(n, 2, n + 1));
  return concentration * (sum(hazards) + dot_product(categories_left, log_passed))
         + lgamma((n + 1) * concentration) - (n + 1) * lgamma(concentration);
}

/**
 * Category-specific coefficients that keep the thresholds ordered on every row, adding the log
 * Jacobian. Each change between neighbouring steps is pulled towards 0, by a tanh of the share of
 * the gap that it would close on the worst row. So the sampler meets no wall.
 *
 * @param free Unconstrained coefficients, a row for each step
 * @param patterns The distinct rows of the category-specific columns
 */
matrix uncrossed_jacobian(matrix free, vector thresholds, data matrix patterns) {
  matrix[rows(free), cols(free)] specific = free;
  for (k in 2:rows(free)) {
    row_vector[cols(free)] change = free[k] - free[k - 1];
    real closed = max(patterns * change') / (thresholds[k] - thresholds[k - 1]);
    if (closed > 1e-8) {
      real kept = tanh(closed) / closed;
      change *= kept;
      jacobian += (cols(free) - 1) * log(kept) + 2 * (log(2) - closed - log1p_exp(-2 * closed));
    }
    specific[k] = specific[k - 1] + change;
  }
  return specific;
}
