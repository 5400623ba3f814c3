# Writes the inputs and expected values for the tests of calibration and metrics for censored outcomes.
# Run from the root of the repository: Rscript scripts/reference/prognosis.R

library(survival)
set.seed(3)

cases <- lapply(c(untied = 6, tied = 0), function(digits) {
  scores <- round(rnorm(70), 1)
  event_times <- 10 * rexp(70, exp(scores))
  censoring_times <- 25 * runif(70)
  times <- round(pmin(event_times, censoring_times), digits) + 1
  events <- event_times <= censoring_times
  y <- Surv(times, events)
  horizon <- 9.5
  risks <- round(1 - exp(-0.8 * exp(0.7 * scores)), 4)
  uno <- concordance(y ~ scores, reverse = TRUE, timewt = "n/G2", ymax = horizon)
  weights <- rttright(y ~ 1, times = horizon)
  is_case <- events & times <= horizon
  pair_concordance <- outer(scores[is_case], scores[!is_case], function(a, b) (a > b) + (a == b) / 2)
  zph <- cox.zph(coxph(y ~ scores))$table
  list(scores = scores, times = times, events = events, horizon = horizon, risks = risks,
       uno = uno$concordance, brier = weighted.mean((is_case - risks)^2, weights),
       auc = weighted.mean(pair_concordance, outer(weights[is_case], weights[!is_case])),
       observed = 1 - summary(survfit(y ~ 1), times = horizon)$surv,
       zph = zph[1, "chisq"], zph_p = zph[1, "p"])
})

jsonlite::write_json(list(version = packageDescription("survival")$Version, cases = unname(cases)),
                     "crates/sigfold-stats/tests/reference/prognosis.json", auto_unbox = TRUE, digits = I(15))
