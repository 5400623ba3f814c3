# Writes the inputs and expected values for the tests of the `screen` command.
# Run from the root of the repository: Rscript scripts/reference/screen_command.R

suppressMessages({ library(edgeR); library(survival) })
set.seed(1)
directory <- "crates/sigfold-core/tests/screen"

write_table <- function(table, name) {
  write.table(table, file.path(directory, name), sep = "\t", quote = FALSE, row.names = FALSE)
}
write_matrix <- function(values, name) write_table(data.frame(feature = rownames(values), values), name)
create_case <- function(flags, table, tolerance) {
  list(flags = flags, tolerance = tolerance, features = rownames(table), columns = as.list(as.data.frame(table)))
}

# Moderated tests: 120 genes in 6 pairs.
gene_count <- 120
pairs <- data.frame(sample = sprintf("S%02d", 1:12), pair = sprintf("P%d", rep(1:6, each = 2)),
                    class = rep(0:1, 6), purity = round(runif(12), 2))
simulate_log_values <- function(sds) {
  values <- matrix(rnorm(gene_count * 12, sd = sds), gene_count,
                   dimnames = list(sprintf("G%03d", 1:gene_count), pairs$sample))
  values + outer(rep(c(2, 0), c(15, gene_count - 15)), pairs$class) + outer(rnorm(gene_count, sd = 0.3), pairs$purity)
}
log_values <- round(8 + simulate_log_values(0.5 * sqrt(4 / rchisq(gene_count, 4))), 2)
incomplete <- replace(log_values, sample(length(log_values), 50), NA)
# Residuals of equal length give a prior with infinite degrees of freedom.
residuals <- t(resid(lm(t(simulate_log_values(1)) ~ pairs$class)))
equal_variances <- round(8 + residuals / sqrt(rowSums(residuals^2)) + outer(rnorm(gene_count), pairs$class), 2)
means <- 2^(simulate_log_values(0.3 * sqrt(6 / rchisq(gene_count, 6))) + runif(gene_count, 0, 12)) %*% diag(runif(12, 0.5, 2))
counts <- matrix(rpois(length(means), means), gene_count, dimnames = dimnames(log_values))
write_table(pairs, "pairs.tsv")
matrices <- list(log = log_values, incomplete = incomplete, equal_variances = equal_variances, counts = counts)
for (name in names(matrices)) write_matrix(matrices[[name]], paste0(name, ".tsv"))

run_limma <- function(name, flags, formula) {
  values <- matrices[[name]]
  design <- model.matrix(formula, pairs)
  if (name == "counts") {
    libraries <- DGEList(values, group = pairs$class)
    values <- voom(calcNormFactors(libraries[filterByExpr(libraries), , keep.lib.sizes = FALSE]), design)
  }
  fit <- eBayes(suppressWarnings(lmFit(values, design)))
  stopifnot(is.infinite(fit$df.prior) == (name == "equal_variances"))
  table <- topTable(fit, "class", Inf, sort.by = "none", confint = TRUE)[c("logFC", "CI.L", "CI.R", "t", "P.Value", "adj.P.Val")]
  names(table) <- c(paste0("log2_fold_change", c("", "_low", "_high")), "t", "p", "fdr")
  scale <- if (name == "counts") "counts" else "log2"
  create_case(paste0("--expr ", name, ".tsv --scale ", scale, " --samples pairs.tsv --outcome class", flags), table, 1e-9)
}
moderated <- list(
  run_limma("log", "", ~class),
  run_limma("log", " --adjust purity --by pair", ~ pair + purity + class),
  run_limma("incomplete", " --adjust purity", ~ purity + class),
  run_limma("incomplete", " --by pair", ~ pair + class),
  run_limma("equal_variances", "", ~class),
  run_limma("counts", "", ~class),
  run_limma("counts", " --adjust purity", ~ purity + class),
  run_limma("counts", " --by pair", ~ pair + class)
)

# Features with two values in 160 patients. Common features have too many carriers for a permutation test.
n <- 160
common <- rbind(M1 = rbinom(n, 1, 0.45), M2 = replace(rbinom(n, 1, 0.5), sample(n, 12), NA), M3 = rbinom(n, 1, 0.5))
colnames(common) <- sprintf("T%03d", 1:n)
age <- round(rnorm(n, 60, 10))
risk <- common["M1", ] + (age - 60) / 20
patients <- data.frame(
  sample = colnames(common), age, site = rep_len(c("a", "b", "c"), n), set = sprintf("m%02d", rep(1:(n / 2), each = 2)),
  time = ceiling(20 * rexp(n, exp(risk))), event = rbinom(n, 1, 0.8), class = rbinom(n, 1, plogis(risk - 1)),
  response = round(risk + rnorm(n), 2), case = as.vector(replicate(n / 2, sample(0:1)))
)
mark_carriers <- function(indices) replace(numeric(n), indices, 1)
mutations <- rbind(common, M4 = mark_carriers(sample(n, 12)), M5 = mark_carriers(which(patients$class == 1)[1:4]))
write_table(patients, "patients.tsv")
write_matrix(common, "common.tsv")
write_matrix(mutations, "mutations.tsv")

test_features <- function(name, flags, tolerance, test_feature) {
  table <- t(apply(get(name), 1, function(x) test_feature(na.omit(cbind(patients, x)))))
  colnames(table) <- c("effect", "low", "high", "p")
  create_case(paste0("--features ", name, ".tsv --samples patients.tsv ", flags), table, tolerance)
}
summarise_exact <- function(test) c(test$estimate, test$conf.int, test$p.value)
summarise_fits <- function(null, full) {
  p <- pchisq(2 * as.numeric(logLik(full) - logLik(null)), 1, lower.tail = FALSE)
  c(exp(c(coef(full)["x"], confint.default(full)["x", ])), p)
}
compare_cox <- function(formula) function(data) {
  summarise_fits(coxph(formula, data, eps = 1e-11), coxph(update(formula, ~ . + x), data, eps = 1e-11))
}
# The exact tests find odds ratios by `uniroot`, whose default tolerance is too coarse for a reference.
precise_environment <- list2env(list(uniroot = function(...) uniroot(..., tol = 1e-13)), parent = asNamespace("stats"))
run_fisher_test <- `environment<-`(fisher.test, precise_environment)
run_mantelhaen_test <- `environment<-`(mantelhaen.test, precise_environment)
carriers <- list(
  test_features("mutations", "--outcome class", 1e-9, function(data) summarise_exact(run_fisher_test(data$x, data$class))),
  test_features("mutations", "--outcome class --by site", 1e-9, function(data) {
    summarise_exact(run_mantelhaen_test(data$x, data$class, data$site, exact = TRUE))
  }),
  test_features("common", "--time time --event event", 1e-7, compare_cox(Surv(time, event) ~ 1)),
  test_features("common", "--time time --event event --adjust age --by site", 1e-7, compare_cox(Surv(time, event) ~ age + strata(site))),
  test_features("common", "--outcome case --adjust age --by set", 1e-7, compare_cox(Surv(0 * time + 1, case) ~ age + strata(set))),
  test_features("common", "--outcome class --adjust age --by site", 1e-7, function(data) {
    fit_model <- function(formula) glm(formula, binomial, data, epsilon = 1e-14)
    summarise_fits(fit_model(class ~ age + site), fit_model(class ~ age + site + x))
  }),
  test_features("common", "--outcome response --correlation pearson --adjust age --by site", 1e-9, function(data) {
    fit <- lm(response ~ age + site + x, data)
    c(coef(fit)["x"], confint(fit)["x", ], coef(summary(fit))["x", 4])
  })
)

measurements <- rbind(X1 = round(risk + rnorm(n), 2), X2 = replace(round(rnorm(n), 2), sample(n, 20), NA))
colnames(measurements) <- patients$sample
write_matrix(measurements, "measurements.tsv")
correlations <- list(test_features("measurements", "--outcome response --correlation pearson", 1e-9, function(data) {
  summarise_exact(cor.test(data$x, data$response))
}))

packages <- c("base", "limma", "edgeR", "survival")
versions <- lapply(setNames(packages, packages), function(name) format(packageVersion(name)))
jsonlite::write_json(list(versions = versions, moderated = moderated, carriers = carriers, correlations = correlations),
                     file.path(directory, "expected.json"), auto_unbox = TRUE, digits = I(11), na = "string")
