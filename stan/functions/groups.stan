// A group term has q effects for each of its levels. They are root * v, where v is standard normal.
// Where the log likelihood is quadratic in one level's effects u, as u' score - u' gram u / 2,
// v is normal with precision I + root' gram root = L L'. A matrix here has a row for each level,
// and each operation runs across all levels at once.

/**
 * Cholesky factor of a correlation matrix.
 *
 * @param partial Canonical partial correlations, row by row; none for uncorrelated effects
 */
matrix correlation_root(vector partial, int q) {
  matrix[q, q] root = identity_matrix(q);
  int used = 0;
  if (rows(partial) == 0) return root;
  for (i in 2:q) {
    real left = 1;
    for (j in 1:(i - 1)) {
      used += 1;
      root[i, j] = partial[used] * left;
      left *= sqrt(1 - square(partial[used]));
    }
    root[i, i] = left;
  }
  return root;
}

/** The correlations below the diagonal, row by row. */
vector correlations_from(vector partial, int q) {
  matrix[q, q] whole = multiply_lower_tri_self_transpose(correlation_root(partial, q));
  vector[rows(partial)] below;
  for (i in 2:q) below[(choose(i - 1, 2) + 1):choose(i, 2)] = whole[i, 1:(i - 1)]';
  return below;
}

/**
 * Each level's L.
 *
 * @param gram A level's q x q matrix in each row
 * @return L[i, j] across levels, for j <= i
 */
array[,] vector precision_roots(matrix gram, matrix root) {
  int q = rows(root);
  array[q, q] vector[rows(gram)] L;
  for (i in 1:q) {
    for (j in 1:i) {
      vector[rows(gram)] left = gram * to_vector(col(root, i) * col(root, j)');
      for (k in 1:(j - 1)) left -= L[i, k] .* L[j, k];
      if (i == j) L[i, j] = sqrt(1 + left);
      else L[i, j] = left ./ L[j, j];
    }
  }
  return L;
}

/** Each level's inverse(L) root' score. */
array[] vector whitened_scores(array[,] vector L, matrix score, matrix root) {
  array[cols(score)] vector[rows(score)] whitened;
  for (i in 1:cols(score)) {
    vector[rows(score)] left = score * col(root, i);
    for (k in 1:(i - 1)) left -= L[i, k] .* whitened[k];
    whitened[i] = left ./ L[i, i];
  }
  return whitened;
}

/**
 * What integrating out a term's effects adds to a Gaussian log likelihood evaluated without them.
 * See Lai, Domke and Sheldon (2024), arXiv:2410.24079.
 *
 * @param copies How many levels' determinants each row stands for
 */
real integrated_log_likelihood(matrix gram, matrix score, matrix root, data vector copies) {
  int q = rows(root);
  array[q, q] vector[rows(gram)] L = precision_roots(gram, root);
  array[q] vector[rows(gram)] whitened = whitened_scores(L, score, root);
  real total = 0;
  for (i in 1:q) total += 0.5 * dot_self(whitened[i]) - dot_product(copies, log(L[i, i]));
  return total;
}

/**
 * A term's effects, from their standardised distance to an approximate conditional posterior.
 * Adds their log prior with the log Jacobian. The map is exact whatever `grams` and `scores` are;
 * good ones leave no funnel, whether levels have few observations or many.
 *
 * @param deviation The first effect's for every level, then the second's. `scores` and the
 *                  result are in the same order
 * @param sigma The quadratic is divided by its square
 */
vector group_effects_jacobian(vector deviation, data vector grams, vector scores, matrix root,
                              real sigma) {
  int q = rows(root);
  int n = rows(deviation) %/% q;
  array[q, q] vector[n] L = precision_roots(to_matrix(grams, n, q * q), root / sigma);
  array[q] vector[n] v = whitened_scores(L, to_matrix(scores, n, q), root / square(sigma));
  vector[n * q] effects;
  for (i in reverse(linspaced_int_array(q, 1, q))) {
    vector[n] left = v[i] + segment(deviation, (i - 1) * n + 1, n);
    for (k in (i + 1):q) left -= L[k, i] .* v[k];
    v[i] = left ./ L[i, i];
    jacobian += -0.5 * (dot_self(v[i]) + n * log(2 * pi())) - sum(log(L[i, i]));
  }
  for (i in 1:q) {
    vector[n] effect = root[i, 1] * v[1];
    for (k in 2:i) effect += root[i, k] * v[k];
    effects[((i - 1) * n + 1):(i * n)] = effect;
  }
  return effects;
}

/** Cholesky factor of a term's covariance; `span` holds the first and last of its `value`s. */
matrix covariance_root(vector value, array[] int span, int q) {
  return diag_pre_multiply(segment(value, span[1], q),
                           correlation_root(value[(span[1] + q):span[2]], q));
}

/**
 * A log SD, relative to the least SD that the data could tell from 0, adding the log Jacobian.
 * Below that SD the posterior of the log has a long, slow tail. This map gives it a normal one.
 */
real relative_log_sd_jacobian(real x) {
  real below = log1p_exp(-x);
  jacobian += log1p(2 * below * inv_logit(-x));
  return x - square(below);
}
