// Every model of one response. The design, family, link and priors are data, so nothing else is
// ever compiled. A part that a model does not use has size 0.
functions {
  #include functions/codes.stan
  #include functions/priors.stan
  #include functions/links.stan
  #include functions/predictor.stan
  #include functions/thresholds.stan
  #include functions/groups.stan
  #include functions/continuous.stan
  #include functions/discrete.stan
}
data {
  int family;
  int link;

  // Top-level parameters, as one vector `value`. Each `*_at` holds places in it.
  int n_values;
  array[n_values] int prior;
  array[n_values] vector[3] prior_arguments;
  vector[n_values] lowest;
  vector[n_values] highest;
  int n_columns;
  array[n_columns] int column_at;
  int n_simplexes;
  array[n_simplexes] int simplex_sizes;
  array[sum(simplex_sizes) - n_simplexes] int breaks_at;
  int n_step_factors;
  array[n_step_factors, n_columns] int column_steps;
  int n_thresholds;
  array[n_thresholds] int thresholds_at;
  real concentration;  // of a Dirichlet prior in place of the thresholds' own, or 0
  int n_specific;
  array[n_thresholds * n_specific] int specific_at;
  int n_patterns;
  matrix[n_patterns, n_specific] patterns;
  int n_spread;  // coefficients of log sigma or log disc
  array[n_spread] int spread_at;
  int sigma_at;  // or 0
  int extra_at;  // nu, shape or ndt

  // Group terms. The last may be integrated out; the others' effects are sampled.
  int n_terms;
  int n_sampled_terms;
  array[n_terms] int term_levels;
  array[n_terms] int term_size;
  array[n_terms, 2] int term_span;  // its SDs, then its partial correlations
  array[sum(term_size)] int sd_at;
  vector[sum(term_size)] log_sd_resolution;
  int n_correlations;
  int n_effects;
  int n_gram;
  vector[n_gram] effect_grams;
  vector[n_effects] effect_scores;
  array[n_sampled_terms] int coupling_of_term;  // to the terms that it is nested in, or 0
  int n_couplings;
  int n_coupled;
  int n_coupling_entries;
  array[n_couplings] tuple(vector[n_coupling_entries], array[n_coupling_entries] int,
                           array[n_coupled + 1] int) couplings;
  int n_scores;  // of the integrated term
  vector[n_terms > n_sampled_terms ? term_levels[n_terms] : 0] level_copies;

  // The sampler's space is an affine image of the unconstrained one, chosen to be nearly round.
  int n_leading;
  int n_trailing;
  vector[n_values + n_effects] centre;
  matrix[n_values + n_effects, n_leading] loadings;
  array[n_trailing - n_effects] int trailing_at;  // those of `value`; the effects come after them
  vector[n_trailing - n_effects] trailing_scales;
  real sigma_at_centre;

  real n_observations;
  real log_jacobian;  // of a response that arrives as its log

  // The data as sufficient statistics, for a normal likelihood with one sigma. With the design as
  // Q R, `rotated` is R b - Q'y. Each product is linear in that and in the sampled effects: first
  // one for each effect, towards the sum of squares, then the integrated term's scores.
  int n_rotated;
  matrix[n_rotated, n_columns] rotation;
  vector[n_rotated] rotated_response;
  real residual_squares;
  int n_products;
  matrix[n_products, 1 + n_rotated] products_by_rotated;
  int n_product_entries;
  tuple(vector[n_product_entries], array[n_product_entries] int,
        array[n_products + 1] int) products_by_effects;
  int n_level_gram;
  vector[n_level_gram] level_grams;

  // Or the data as cells: distinct rows, each with a weight.
  int n_cells;
  vector[n_cells] y;
  vector[n_cells] weight;
  vector[family == FAMILY_BINOMIAL() ? n_cells : 0] trials;
  int has_offset;
  vector[has_offset * n_cells] offsets;
  matrix[n_cells, n_columns] design;
  matrix[n_cells, n_spread] spread_design;
  int n_effect_columns;
  array[n_effect_columns, n_cells] int effect_of_cell;
  array[n_effect_columns] int slope_of_column;
  int n_slopes;
  array[n_slopes] vector[n_cells] slopes;
  // Sums over each integrated level's cells, which give its scores and its gram.
  int n_score_entries;
  tuple(vector[n_score_entries], array[n_score_entries] int,
        array[n_cells ? n_scores + 1 : 1] int) score_sums;
  int n_gram_sums;
  int n_gram_entries;
  tuple(vector[n_gram_entries], array[n_gram_entries] int, array[n_gram_sums + 1] int) gram_sums;
  // Points at which a binomial or ordinal likelihood needs the link: see discrete.stan.
  int n_points;
  array[n_points] int point_cell;
  array[n_thresholds ? n_points : 0] int point_step;
  array[n_specific] vector[n_points] point_specific;
  int n_events;
  int n_below;
  int n_above;
  vector[n_events] event_weight;
  int n_outcomes;  // in place of events, for a logistic regression whose cells each have weight 1
  array[n_outcomes] int outcomes;
  int n_tally;
  matrix[n_tally, 2] tally;
}
transformed data {
  // The integrated term has n_levels levels, with n_each effects each.
  int n_levels = rows(level_copies);
  int n_each = n_levels ? term_size[n_terms] : 0;
  int n_fixed_grams = n_level_gram ? n_levels : 0;
  matrix[n_fixed_grams, n_each * n_each] level_gram
    = to_matrix(level_grams, n_fixed_grams, n_each * n_each);
  matrix[n_values + n_effects, 1 + n_leading] affine = append_col(centre, loadings);
  real constant = log_jacobian + count_constant(family, y, trials, weight);
}
parameters {
  vector[n_leading] leading;
  vector[n_trailing] trailing;
}
transformed parameters {
  vector[n_values] value;
  vector[sum(simplex_sizes)] simplexes;
  vector[n_effects] effects;
  {
    vector[n_values + n_effects] moved = affine * append_row(1, leading);
    vector[n_values] free = head(moved, n_values);
    if (size(trailing_at)) {
      free[trailing_at] = free[trailing_at] + trailing_scales .* head(trailing, size(trailing_at));
    }

    if (concentration > 0) {
      // The prior is on the hazards themselves, where no small category can underflow.
      jacobian += dirichlet_hazards_lpdf(free[thresholds_at] | concentration);
      free[thresholds_at] = dirichlet_thresholds(link, free[thresholds_at]);
    } else if (family == FAMILY_CUMULATIVE()) {
      free[thresholds_at] = ordered_thresholds_jacobian(free[thresholds_at]);
    }
    for (i in 1:size(sd_at)) {
      free[sd_at[i]] = log_sd_resolution[i] + relative_log_sd_jacobian(free[sd_at[i]]);
    }
    value = into_range_jacobian(free, lowest, highest);
    if (n_patterns) {
      value[specific_at] = to_vector(uncrossed_jacobian(
        to_matrix(value[specific_at], n_thresholds, n_specific), value[thresholds_at], patterns));
    }
    if (n_simplexes) simplexes = broken_sticks(value[breaks_at], simplex_sizes);

    if (n_effects) {
      real sigma = sigma_at ? value[sigma_at] : 1.0;
      // An effect's deviation is in units that grow with sigma.
      vector[n_effects] deviations = tail(moved, n_effects);
      if (sigma_at) deviations *= sigma_at_centre / sigma;
      deviations += tail(trailing, n_effects);
      int effects_done = 0;
      int grams_done = 0;
      for (t in 1:n_sampled_terms) {
        int n = term_levels[t];
        int q = term_size[t];
        vector[n * q] deviation = segment(deviations, effects_done + 1, n * q);
        matrix[q, q] root = covariance_root(value, term_span[t], q);
        if (coupling_of_term[t]) {
          vector[n * q] scores = segment(effect_scores, effects_done + 1, n * q)
            - head(sparse_times(couplings[coupling_of_term[t]], head(effects, effects_done)), n * q);
          effects[(effects_done + 1):(effects_done + n * q)] = group_effects_jacobian(
            deviation, segment(effect_grams, grams_done + 1, n * q * q), scores, root, sigma);
        } else {
          effects[(effects_done + 1):(effects_done + n * q)] = group_effects_jacobian(
            deviation, segment(effect_grams, grams_done + 1, n * q * q),
            segment(effect_scores, effects_done + 1, n * q), root, sigma);
        }
        effects_done += n * q;
        grams_done += n * q * q;
      }
    }
  }
}
model {
  vector[n_columns] b = value[column_at];
  if (n_simplexes) b = column_coefficients(b, simplexes, column_steps);
  target += constant;
  for (i in 1:n_values) target += log_prior(prior[i], value[i], prior_arguments[i]);

  if (n_cells == 0) {
    real sigma = value[sigma_at];
    vector[n_rotated] rotated;
    if (n_rotated) rotated = rotation * b - rotated_response;
    real squares = residual_squares + dot_self(rotated);
    vector[n_products] products;
    if (n_products) products = products_by_rotated * append_row(1, rotated);
    if (n_effects) {
      products += sparse_times(products_by_effects, effects);
      squares += dot_product(effects, head(products, n_effects));
    }
    real log_sigmas = n_observations * log(sigma);
    target += normal_log_likelihood(squares / square(sigma), log_sigmas, n_observations);
    if (n_scores) {
      target += integrated_log_likelihood(
        level_gram, to_matrix(tail(products, n_scores) / sigma, n_levels, n_each),
        covariance_root(value, term_span[n_terms], n_each) / sigma, level_copies);
    }
  } else if (n_outcomes && n_effects) {
    vector[n_cells] shift = cell_effects(effects, effect_of_cell, slope_of_column, slopes);
    target += bernoulli_logit_glm_lpmf(outcomes | design, shift, b);
  } else if (n_outcomes) {
    target += bernoulli_logit_glm_lpmf(outcomes | design, 0.0, b);
  } else {
    vector[n_cells] eta;
    if (n_columns) eta = design * b;
    else eta = zeros_vector(n_cells);
    if (has_offset) eta += offsets;
    if (n_effects) eta += cell_effects(effects, effect_of_cell, slope_of_column, slopes);
    vector[n_spread ? n_cells : 0] log_spread;
    if (n_spread) log_spread = spread_design * value[spread_at];

    if (family == FAMILY_POISSON()) {
      target += poisson_log_likelihood(y, eta, weight);
    } else if (family == FAMILY_NEGBINOMIAL()) {
      target += negbinomial_log_likelihood(y, eta, value[extra_at], weight, tally);
    } else if (family == FAMILY_BINOMIAL()) {
      target += events_log_likelihood(link, eta[point_cell], event_weight, n_below, n_above);
    } else if (n_thresholds) {
      vector[n_points] x = value[thresholds_at][point_step] - eta[point_cell];
      for (j in 1:n_specific) {
        array[n_thresholds] int at = segment(specific_at, (j - 1) * n_thresholds + 1, n_thresholds);
        x -= point_specific[j] .* value[at][point_step];
      }
      if (n_spread) x .*= exp(log_spread)[point_cell];
      if (family == FAMILY_CRATIO() || family == FAMILY_ACAT()) x = -x;
      if (family == FAMILY_ACAT()) target += adjacent_log_likelihood(link, x, event_weight, weight);
      else target += events_log_likelihood(link, x, event_weight, n_below, n_above);
    } else {
      vector[n_cells] inverse_sigma;
      vector[n_cells] standardised;
      real log_sigmas;
      if (n_spread) {
        inverse_sigma = exp(-log_spread);
        log_sigmas = dot_product(weight, log_spread);
      } else {
        inverse_sigma = rep_vector(inv(value[sigma_at]), n_cells);
        log_sigmas = n_observations * log(value[sigma_at]);
      }
      if (family == FAMILY_SHIFTED_LOGNORMAL()) {
        vector[n_cells] log_shifted = log(y - value[extra_at]);
        target += -dot_product(weight, log_shifted);
        standardised = (log_shifted - eta) .* inverse_sigma;
      } else {
        standardised = (y - eta) .* inverse_sigma;
      }
      if (family == FAMILY_STUDENT()) {
        target += student_log_likelihood(standardised, log_sigmas, value[extra_at], weight);
      } else {
        real squares = dot_product(weight, square(standardised));
        target += normal_log_likelihood(squares, log_sigmas, n_observations);
      }
      if (n_scores) {
        vector[n_scores] scores = sparse_times(score_sums, standardised .* inverse_sigma);
        matrix[n_levels, n_each] score = to_matrix(scores, n_levels, n_each);
        matrix[n_each, n_each] root = covariance_root(value, term_span[n_terms], n_each);
        if (n_spread) {
          vector[n_gram_sums] grams = sparse_times(gram_sums, square(inverse_sigma));
          target += integrated_log_likelihood(
            to_matrix(grams, n_levels, n_each * n_each), score, root, level_copies);
        } else {
          target += integrated_log_likelihood(
            level_gram, score * value[sigma_at], root / value[sigma_at], level_copies);
        }
      }
    }
  }
}
generated quantities {
  vector[n_correlations] correlations;
  {
    int done = 0;
    for (t in 1:n_terms) {
      int first = term_span[t, 1] + term_size[t];
      int n = term_span[t, 2] - first + 1;
      if (n == 0) continue;
      correlations[(done + 1):(done + n)]
        = correlations_from(segment(value, first, n), term_size[t]);
      done += n;
    }
  }
}
