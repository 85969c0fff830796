# Fit job.json to table.csv with brms, and write the times to result.json.
suppressMessages(library(brms))
for (used in c("cmdstanr", "rstan", "posterior")) loadNamespace(used)  # imports are not timed
job <- jsonlite::read_json("job.json")
table <- read.csv("table.csv")

answer <- system.time({
  fit <- brm(as.formula(job$formula), table, family = brmsfamily(job$family), backend = "cmdstanr",
             cores = parallel::detectCores(), seed = job$seed, refresh = 0, silent = 2)
  top_level <- grep("^(b_|sd_|cor_|sigma$|nu$|shape$)", variables(fit), value = TRUE)
  summary <- posterior::summarise_draws(as_draws_array(fit, variable = top_level))
})

result <- list(answer = answer[["elapsed"]], ess = min(summary$ess_bulk),
               sampling = sum(rstan::get_elapsed_time(fit$fit)),
               versions = list(brms = format(packageVersion("brms"))))
if (job$loo) result$loo <- system.time(loo(fit))[["elapsed"]]
jsonlite::write_json(result, "result.json", auto_unbox = TRUE, digits = NA)
