/**
 * Simplexes by stick-breaking, one after another.
 *
 * @param breaks The share of the remaining stick that each weight but a simplex's last one takes
 */
vector broken_sticks(vector breaks, array[] int sizes) {
  vector[sum(sizes)] weights;
  int done = 0;
  for (s in 1:size(sizes)) {
    real left = 1;
    for (k in (done + 1):(done + sizes[s] - 1)) {
      weights[k] = left * breaks[k - s + 1];
      left -= weights[k];
    }
    done += sizes[s];
    weights[done] = left;
  }
  return weights;
}

/**
 * Coefficients of the design's columns. A monotonic term has a column for each step, whose
 * coefficient is the term's own times the step's simplex weight.
 *
 * @param steps For each mo() in a term, each column's place in `simplexes` plus 1; 1 for none
 */
vector column_coefficients(vector owners, vector simplexes, array[,] int steps) {
  vector[rows(owners)] coefficients = owners;
  for (i in 1:size(steps)) coefficients .*= append_row(1, simplexes)[steps[i]];
  return coefficients;
}

/**
 * The sum of each cell's group effects.
 *
 * @param places For each column with group effects, the place of each cell's effect
 * @param slope_of_column Each column's place in `slopes`, or 0 for an intercept
 */
vector cell_effects(vector effects, array[,] int places, array[] int slope_of_column,
                    data array[] vector slopes) {
  vector[size(places[1])] total;
  for (j in 1:size(places)) {
    vector[rows(total)] column = effects[places[j]];
    if (slope_of_column[j]) column .*= slopes[slope_of_column[j]];
    if (j == 1) total = column;
    else total += column;
  }
  return total;
}

/** A sparse matrix, as values, columns and row starts, times a vector. */
vector sparse_times(data tuple(vector, array[] int, array[] int) a, vector x) {
  int n = size(a.3) - 1;
  if (rows(a.1) == 0) return zeros_vector(n);
  return csr_matrix_times_vector(n, rows(x), a.1, a.2, a.3, x);
}
