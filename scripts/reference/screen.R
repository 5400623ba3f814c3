# Writes the inputs and expected values for the tests of screens.
# Run from the root of the repository: Rscript scripts/reference/screen.R

library(survival)
set.seed(1)

# Returns the residuals of Huber's regression by reweighted least squares, or `v` if it has a large tie.
align_feature <- function(v, design) {
  if (max(table(v)) > max(2, length(v) %/% 10)) return(v)
  weights <- rep(1, length(v))
  for (iteration in 1:200) {
    residuals <- lm.wfit(design, v, weights)$residuals
    weights <- pmin(1, 2 * median(abs(residuals)) / abs(residuals))
  }
  residuals
}

create_screen_case <- function(n) {
  sample_normal <- function(digits = 3) round(rnorm(n), digits)
  insert_missing <- function(x) replace(x, sample(n, n / 5), NA)
  age <- sample_normal(); stratum <- rep_len(0:1, n); treated <- runif(n) < 0.5; risk <- sample_normal() + age / 2
  x <- rbind(round(risk + sample_normal(), 3), sample_normal(0), insert_missing(sample_normal(1)), round(exp(2 * sample_normal()), 3), -round(risk))
  time <- ceiling(10 * rexp(n, exp(risk))); event <- runif(n) < 0.8
  positive <- risk + 2 * sample_normal() > 0; group <- sample(0:2, n, TRUE)
  y <- rbind(round(risk + sample_normal(), 1), insert_missing(sample_normal(1)))
  get_last_coefficient <- function(fit) unname(tail(coef(summary(fit)), 1)[1, ])
  fit_cox <- function(formula) get_last_coefficient(coxph(formula, eps = 1e-11))[c(1, 3)]
  test_feature <- function(v) {
    z <- as.vector(scale(v)); is_observed <- !is.na(v)
    roc <- pROC::roc(positive, v, levels = c(FALSE, TRUE), direction = "<")
    test_correlation <- function(method) lapply(1:2, function(i) {
      test <- cor.test(v, y[i, ], method = method, exact = FALSE); unname(c(test$estimate, test$p.value))
    })
    aligned <- align_feature(v[is_observed], cbind(1, stratum, age)[is_observed, ])
    ranks <- ave(aligned, stratum[is_observed], FUN = function(stratum_values) rank(stratum_values) / (length(stratum_values) + 1))
    list(
      cox = fit_cox(Surv(time, event) ~ z), stratified = fit_cox(Surv(time, event) ~ z + strata(stratum)),
      adjusted = fit_cox(Surv(time, event) ~ age + z + strata(stratum)),
      auc = c(roc$auc, sqrt(pROC::var(roc))),
      wilcoxon = suppressWarnings(wilcox.test(v[positive], v[!positive], exact = if (anyDuplicated(v[is_observed])) FALSE)$p.value),
      welch = t.test(v[positive], v[!positive])$p.value, t = get_last_coefficient(lm(v ~ age + stratum + positive))[3],
      kruskal = kruskal.test(v, group)$p.value,
      ranked_groups = anova(lm(ranks ~ stratum[is_observed] + rank(age[is_observed]) + factor(group[is_observed])))[3, 5],
      pearson = test_correlation("pearson"), spearman = test_correlation("spearman"),
      partial = lapply(1:2, function(i) get_last_coefficient(lm(y[i, ] ~ age + stratum + v))[4]),
      interactions = list(
        fit_cox(Surv(time, event) ~ treated * (age + z) + strata(stratum)),
        get_last_coefficient(glm(positive ~ stratum + treated * (age + z), binomial, epsilon = 1e-13))[1:2],
        get_last_coefficient(lm(y[1, ] ~ stratum + treated * (age + z)))[1:2]
      )
    )
  }
  list(x = x, y = y, age = age, stratum = stratum, treated = treated, time = time, event = event,
       positive = positive, group = group, tests = apply(x, 1, test_feature))
}

versions <- lapply(c(base = "base", survival = "survival", pROC = "pROC"), function(name) format(packageVersion(name)))
jsonlite::write_json(list(versions = versions, screens = lapply(c(60, 125), create_screen_case)),
                     "crates/sigfold-stats/tests/reference/screen.json", auto_unbox = TRUE, digits = I(15), na = "null")
