/** The link's distribution function F. Quick, but without digits far in the tails. */
vector link_cdf_values(int link, vector x) {
  if (link == LINK_LOGIT()) return inv_logit(x);
  if (link == LINK_PROBIT()) return Phi(x);
  return inv_cloglog(x);
}

/** log F(x), accurate far into both tails. */
real log_below(int link, real x) {
  if (link == LINK_LOGIT()) return log_inv_logit(x);
  if (link == LINK_PROBIT()) {
    if (x > 0) return log1m(0.5 * erfc(x / sqrt2()));
    return x > -30 ? log(0.5 * erfc(-x / sqrt2())) : std_normal_lcdf(x);
  }
  if (x > 30) return 0;
  return x > -30 ? log1m_exp(-exp(x)) : x;
}

/** log(1 - F(x)), accurate far into both tails. */
real log_above(int link, real x) {
  return link == LINK_CLOGLOG() ? -exp(x) : log_below(link, -x);
}

/** log(F(high) - F(low)), taken in the tail that keeps its digits. */
real log_between(int link, real low, real high) {
  if (low + high > 0) return log_diff_exp(log_above(link, low), log_above(link, high));
  return log_diff_exp(log_below(link, high), log_below(link, low));
}

/** The x at which log(1 - F(x)) is `log_survival`. */
vector link_quantiles(int link, vector log_survival) {
  if (link == LINK_LOGIT()) return log1m_exp(log_survival) - log_survival;
  if (link == LINK_PROBIT()) return -std_normal_log_qf(log_survival);
  return log(-log_survival);
}
