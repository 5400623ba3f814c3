# Writes the inputs and expected values for the tests of penalised regression.
# Run from the root of the repository: Rscript scripts/reference/penalised.R

library(glmnet)
library(survival)
set.seed(2)

standardise <- function(x) scale(x) * sqrt(nrow(x) / (nrow(x) - 1))
# Rounded first, so that the stored inputs equal the fitted inputs.
simulate_features <- function(n, p) round(standardise(matrix(rnorm(n * p), n) + rnorm(n)), 4)

parameter_grid <- expand.grid(family = c("gaussian", "binomial", "cox"), alpha = c(1, 0.5, 0), p = c(8, 60),
                    stringsAsFactors = FALSE)
inputs <- lapply(c(`8` = 8, `60` = 60), function(p) {
  x <- simulate_features(40, p)
  z <- round(rnorm(40), 3)
  # glmnet scales a continuous response to variance 1 for the lasso part alone.
  y <- c(standardise(cbind(x[, 1] - x[, 2] + z + rnorm(40))))
  list(x = t(x), covariate = z, y = y, events = runif(40) < 0.7)
})

paths <- lapply(seq_len(nrow(parameter_grid)), function(i) with(c(parameter_grid[i, ], inputs[[as.character(parameter_grid$p[i])]]), {
  # Times are untied, since glmnet uses Breslow's method. Efron's is tested against coxph below.
  response <- switch(family, gaussian = y, binomial = y > 0, cox = Surv(exp(-y), events))
  penalties <- c(0.3, 0.1, 0.04)
  # glmnet rescales the penalty factors to sum to the number of columns.
  fit <- glmnet(cbind(covariate, t(x)), response, family = family, alpha = alpha, standardize = FALSE,
                lambda = penalties * p / (p + 1), penalty.factor = c(0, rep(1, p)), thresh = 1e-14)
  list(input = as.character(p), family = family, alpha = alpha, penalties = penalties,
       coefficients = t(as.matrix(fit$beta[-1, ])))
}))

tied_cases <- with(inputs[["8"]], {
  times <- ceiling(3 * exp(-y / 2))
  strata <- rep(0:1, 20)
  fit <- coxph(Surv(times, events) ~ ridge(t(x), theta = 40 * 0.1, scale = FALSE) + covariate + strata(strata))
  list(list(times = times, strata = strata, penalty = 0.1, coefficients = unname(coef(fit)[1:8])))
})

versions <- sapply(c("glmnet", "survival"), packageDescription, fields = "Version", simplify = FALSE)
jsonlite::write_json(list(versions = versions, inputs = unname(inputs), paths = paths, tied = tied_cases),
                     "crates/sigfold-stats/tests/reference/penalised.json", auto_unbox = TRUE, digits = I(10))
