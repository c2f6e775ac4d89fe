# The values in test_effect_sizes.py, from base R and nnet. Run it in this folder.
wine <- read.csv("../../reference/data/wine.csv")
class <- factor(wine$cultivar)
n <- nrow(wine)
limits <- function(cdf) sapply(c(0.975, 0.025), function(tail)
  uniroot(function(ncp) cdf(ncp) - tail, c(0, 1000), tol = 1e-10)$root)
eta <- function(y) {
  f <- anova(lm(y ~ class))$F[1]
  ncp <- c(2 * f, limits(function(ncp) pf(f, 2, n - 3, ncp)))
  ncp / (ncp + n - 3)
}
chi <- unname(chisq.test(wine$ash > 2.4, class)$statistic)
fitted <- c(logLik(nnet::multinom(class ~ alcohol + ash, wine, trace = FALSE, reltol = 1e-14, maxit = 1000)))
null <- c(logLik(nnet::multinom(class ~ 1, trace = FALSE, reltol = 1e-14)))
cox <- 1 - exp(2 * (null - fitted) / n)
two <- split(wine$ash, class)[1:2]
print(list(
  eta = eta(wine$alcalinity_of_ash),
  ranks = eta(rank(wine$alcalinity_of_ash)),
  v = sqrt(c(chi, limits(function(ncp) pchisq(chi, 2, ncp))) / n),
  d = t.test(two[[1]], two[[2]], var.equal = TRUE)$statistic * sqrt(sum(1 / lengths(two))),
  r2 = c(1 - fitted / null, cox, cox / (1 - exp(2 * null / n)))
), digits = 8)
