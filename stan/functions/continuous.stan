/**
 * Normal log likelihood from its sufficient statistics.
 *
 * @param squares The sum of the squared standardised residuals
 * @param log_sigmas The sum of log sigma over the n observations
 */
real normal_log_likelihood(real squares, real log_sigmas, data real n) {
  return -0.5 * (squares + n * log(2 * pi())) - log_sigmas;
}

/** Student's t log likelihood of standardised residuals; `log_sigmas` is as for the normal. */
real student_log_likelihood(vector standardised, real log_sigmas, real nu, data vector weight) {
  return -sum(weight) * (lbeta(0.5, 0.5 * nu) + 0.5 * log(nu)) - log_sigmas
         - 0.5 * (nu + 1) * dot_product(weight, log1p(square(standardised) / nu));
}
