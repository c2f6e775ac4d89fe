# Confirmatory and structural models by lavaan, and the ordered ratings that some are fitted to.
source("common.R")
library(lavaan)

n <- 500
age <- round(rlnorm(n, 3, 0.4)); female <- rbinom(n, 1, 0.4)
first <- 0.04 * age + 0.4 * female + rnorm(n); second <- 0.5 * first - 0.3 * female + rnorm(n)
items <- cbind(first, first, first, second, second, second) * 0.8 + matrix(rnorm(6 * n), n)
cuts <- list(c(0, 1, 2), c(0.5), c(-0.5, 0.5, 1.5), c(0, 1), c(-1, 0, 1), c(0.3))
ratings <- setNames(as.data.frame(sapply(1:6, function(j) findInterval(items[, j], cuts[[j]]) + 1)), paste0("r", 1:6))
ratings[matrix(runif(6 * n) < 0.03, n)] <- NA
# lavaan fits the thresholds where the predictors are 0, and we where they are at their means.
age <- round(age - mean(age), 3); female <- female - mean(female)
write.csv(cbind(ratings, age, female), "data/ratings.csv", row.names = FALSE, na = "")

values_of <- function(syntax, data, options, left_out = NULL) {
  fit <- do.call(sem, c(list(paste(syntax, collapse = "\n"), data), options))
  indices <- c(n_parameters = "npar", loglik = "logl", aic = "aic", bic = "bic", chi_square = "chisq", df = "df",
               baseline_chi_square = "baseline.chisq", baseline_df = "baseline.df", srmr = "srmr",
               chi_square_scaled = "chisq.scaled", p_value_scaled = "pvalue.scaled")
  kinds <- as.vector(outer(c("cfi", "tli", "rmsea"), c("", ".scaled", ".robust"), paste0))
  indices <- c(indices, setNames(kinds, sub(".", "_", kinds, fixed = TRUE)))
  measures <- setNames(unclass(fitMeasures(fit))[indices], names(indices))
  raw <- parameterEstimates(fit); standard <- standardizedSolution(fit)
  rows <- lapply(seq_len(nrow(raw)), function(i) c(raw$est[i], raw$se[i], standard$est.std[i], standard$se[i]))
  names(rows) <- ifelse(raw$op == ":=", raw$lhs, trimws(paste(raw$lhs, raw$op, raw$rhs)))
  c(as.list(measures[!is.na(measures) & !names(measures) %in% left_out]),
    list(admissible = lavInspect(fit, "post.check"), parameters = rows[!raw$lhs %in% lavNames(fit, "ov.x")]))
}

case <- function(name, data, syntax, options, variants = NULL, ...) {
  table <- read_data(data)
  others <- lapply(variants, function(own) c(list(syntax = syntax, options = own), values_of(syntax, table, own, ...)))
  write_case(name, data, table, list(syntax = syntax, options = options), programs("sem.R", "stats", "lavaan"),
             c(values_of(syntax, table, options, ...), list(variants = others)))
}

case("cfa_abilities", "abilities", c("f1 =~ x1 + x2 + x3", "f2 =~ x4 + x5 + x6", "f3 =~ x7 + x8 + x9"),
     list(estimator = "MLR", missing = "ml"), list(satorra_bentler = list(estimator = "MLM", meanstructure = TRUE)))

# With predictors, lavaan's SRMR is of the residual correlations, and ours of the whole ones.
ordinal <- list(estimator = "WLSMV", ordered = paste0("r", 1:6), missing = "pairwise")
case("sem_ratings_predictors", "ratings",
     c("f1 =~ r1 + r2 + r3", "f2 =~ r4 + r5 + r6", "f1 ~ a*age + female", "f2 ~ b*f1 + female", "ab := a*b"),
     ordinal, list(theta = c(ordinal, parameterization = "theta")), left_out = "srmr")
