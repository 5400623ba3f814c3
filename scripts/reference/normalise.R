# Writes the inputs and expected values for the tests of normalisation and batch removal.
# Run from the root of the repository: Rscript scripts/reference/normalise.R

set.seed(9)

tmm_cases <- lapply(c(deep = 200, sparse = 0.25), function(depth) {
  counts <- matrix(rnbinom(150 * 5, mu = depth * outer(rexp(150), 1:5 / 3), size = 4), 150)
  counts[1:12, 2] <- 9 * counts[1:12, 2]
  counts[20:24, ] <- 0
  list(counts = counts, factors = edgeR::calcNormFactors(counts))
})

quantile_cases <- lapply(c("default", "tied", "missing_values"), function(scenario) {
  data <- matrix(round(rnorm(25 * 18), if (scenario == "default") 4 else 1), 25)
  if (scenario == "default") data[1:3, 2] <- 1 + c(2, 1, 3) * 1e-9
  if (scenario == "missing_values") data[sample(length(data), 40)] <- NA
  list(data = data, result = limma::normalizeQuantiles(data))
})

batch_cases <- lapply(c("default", "covariates", "missing_values", "singleton_batch"), function(scenario) {
  batch <- sample(rep(0:2, if (scenario == "singleton_batch") c(8, 6, 1) else c(6, 5, 4)))
  data <- round(matrix(rnorm(300, 8), 20) * rep(1 + batch / 4, each = 20) + matrix(rnorm(60), 20)[, batch + 1], 3)
  if (scenario == "default") data[3, batch == 1] <- 0
  if (scenario == "missing_values") data[cbind(c(2, 5, 9), c(1, 7, 12))] <- NA
  covariates <- if (scenario %in% c("covariates", "missing_values")) cbind(rep(0:1, length = 15), round(rnorm(15), 2))
  design <- cbind(rep(1, 15), covariates)
  list(data = data, batch = batch, covariates = if (is.null(covariates)) list() else t(covariates),
       limma = limma::removeBatchEffect(data, batch, design = design),
       combat = sva::ComBat(data, batch, mod = design))
})

versions <- sapply(c("edgeR", "limma", "sva"), function(name) packageDescription(name)$Version)
jsonlite::write_json(list(versions = as.list(versions), tmm = unname(tmm_cases), quantile = quantile_cases, batch = batch_cases),
                     "crates/sigfold-stats/tests/reference/normalise.json",
                     auto_unbox = TRUE, digits = I(12), na = "null")
