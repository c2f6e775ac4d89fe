# lavaan's CPU seconds on one case of structural.py: Rscript structural.R DATA MODEL CASE
suppressMessages(library(lavaan))
given <- commandArgs(TRUE)
data <- read.csv(given[1]); model <- paste(readLines(given[2]), collapse = "\n")

report <- function(...) {
  fit <- sem(model, data, ...)
  list(fitMeasures(fit), standardizedSolution(fit), modindices(fit))
}
steps <- function(...) {
  kinds <- c("loadings", "intercepts", "residuals")
  fits <- lapply(0:3, function(n) sem(model, data, group = "group", group.equal = c("", kinds[seq_len(n)]), ...))
  list(lapply(fits, fitMeasures), lavTestLRT(fits[[1]], fits[[2]], fits[[3]], fits[[4]]))
}
work <- switch(given[3],
  ml = function() report(),
  mlr = function() report(estimator = "MLR", missing = "ml"),
  wlsmv = function() report(ordered = TRUE, missing = "pairwise"),
  `steps-ml` = function() steps(),
  `steps-mlr` = function() steps(estimator = "MLR"),
  bootstrap = function() parameterEstimates(sem(model, data, se = "bootstrap", bootstrap = 200)))

seconds <- function() sum(system.time(suppressWarnings(work()))[1:2])
first <- seconds()  # which also loads and compiles
cat(if (first > 8) first else median(replicate(3, seconds())))
