# Time BayesFactor, at its default settings, on the 18 models of a 3 x 3 x 3 within design.
# Usage: Rscript bayesfactor.R TABLE.csv RESULT.json
suppressMessages(library(BayesFactor))
paths <- commandArgs(trailingOnly = TRUE)
table <- read.csv(paths[1], stringsAsFactors = TRUE)
compare <- function(formula) anovaBF(formula, table, whichRandom = "ID", progress = FALSE)

set.seed(1)
invisible(compare(y ~ A + ID)) # loads what the first call needs
seconds <- system.time(found <- compare(y ~ A * B * C + ID))[["elapsed"]]
errors <- extractBF(found)$error
writeLines(sprintf('{"seconds": %g, "error": %g}', seconds, max(errors)), paths[2])
