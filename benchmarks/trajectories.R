# OpenMx's CPU seconds and best log-likelihood: Rscript trajectories.R DATA CLASSES STARTS
suppressMessages(library(OpenMx))
mxOption(NULL, "Number of Threads", 1)
mxOption(NULL, "Calculate Hessian", "No")
mxOption(NULL, "Standard Errors", "No")
given <- commandArgs(TRUE)
data <- read.csv(given[1]); k <- as.integer(given[2]); waves <- names(data); count <- length(waves)

class_model <- function(i) mxModel(paste0("c", i),
  mxMatrix("Full", count, 2, FALSE, c(rep(1, count), seq_len(count) - 1), name = "L"),
  mxMatrix("Full", 1, 2, TRUE, c(mean(data[[1]], na.rm = TRUE), 0) + rnorm(2, 0, c(2, 0.5)), name = "a"),
  mxMatrix("Lower", 2, 2, TRUE, c(1, 0, 0.2), paste0("root", 1:3), name = "R"),
  mxMatrix("Diag", count, count, TRUE, 1, paste0("e", seq_len(count)), lbound = 1e-4, name = "E"),
  mxAlgebra(L %*% R %*% t(R) %*% t(L) + E, name = "S"), mxAlgebra(a %*% t(L), name = "M"),
  mxExpectationNormal("S", "M", waves), mxFitFunctionML(vector = TRUE))
one_start <- function() {
  model <- mxModel("mixture", lapply(seq_len(k), class_model), mxData(data, "raw"),
    mxMatrix("Full", 1, k, seq_len(k) > 1, 0, name = "w"),
    mxExpectationMixture(paste0("c", seq_len(k)), "w", scale = "softmax"), mxFitFunctionML())
  -mxRun(model, silent = TRUE, suppressWarnings = TRUE)$output$minimum / 2
}

set.seed(0)
invisible(one_start())  # which also loads and compiles
seconds <- sum(system.time(best <- max(replicate(as.integer(given[3]), one_start())))[1:2])
cat(seconds, format(best, nsmall = 3))
