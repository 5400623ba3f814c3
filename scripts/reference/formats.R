# Writes the small R fixtures of the reader tests.
# Run from the root of the repository: Rscript scripts/reference/formats.R

suppressMessages({
  library(Biobase)
  library(SummarizedExperiment)
})
setwd("crates/sigfold-data/tests/read/files")
values <- matrix(c(1.5, 0, 7, 2, 4.25, NA), 3, dimnames = list(c("TP53", "BCL2", "MYC"), c("a", "b")))
samples <- data.frame(age = c(61L, NA), stage = factor(c(NA, "II")), row.names = c("a", "b"))

saveRDS(values, "matrix.rds")
saveRDS(data.frame(gene = rownames(values), values, row.names = NULL), "frame.rds", compress = "bzip2")
saveRDS(as.data.frame(t(values)), "turned.rds", compress = "xz")
saveRDS(Matrix::Matrix(values, sparse = TRUE), "sparse.rds")
saveRDS(list(ExpressionSet(values, AnnotatedDataFrame(samples))), "eset.rds")
saveRDS(SummarizedExperiment(list(counts = values, twice = 2 * values), colData = samples), "experiment.rds")
ranges <- GRanges("1", IRanges(1:3, width = 9, names = rownames(values)))
saveRDS(SummarizedExperiment(list(unname(values)), rowRanges = ranges, colData = samples), "ranged.rds")
saveRDS(setNames(as.data.frame(values), c("a", "a")), "repeated.rds")
saveRDS(`rownames<-`(values, c(7157L, 596L, 4609L)), "entrez.rds")
helper <- compiler::cmpfun(function(x) x + 1)
save(helper, samples, values, file = "both.RData")

saveRDS(values, "ascii.rds", ascii = TRUE)
saveRDS(as(Matrix::Matrix(values, sparse = TRUE), "RsparseMatrix"), "by_row.rds")
saveRDS(as(Matrix::Matrix(values, sparse = TRUE), "TsparseMatrix"), "triplets.rds")
saveRDS(Matrix::Matrix(values, sparse = FALSE), "dense.rds")
unfiltered <- data.frame(gene = c("A2M", "TP53", "NAT1", "BCL2", "MYC"), values[c(1, 1, 2, 2, 3), ], row.names = NULL)
saveRDS(unfiltered[c(2, 4, 5), ], "filtered.rds")
saveRDS(list(counts = `rownames<-`(values, c(2, 9, 10)), genes = data.frame(symbol = rownames(values)), samples = samples), "dgelist.rds")
fitted <- lm(dist ~ speed, cars[1:3, ])
save(fitted, samples, file = "model.RData")
types <- data.frame(
  id = c("a", "b"),
  reads = bit64::as.integer64(c("191", NA)),
  barcode = bit64::as.integer64(c("9007199254740993", "7")),
  date = as.Date(c("2020-01-31", NA)),
  time = as.POSIXct(c("2020-01-31 12:30:00", "2020-02-01 00:00:00"), tz = "UTC"),
  follow_up = as.difftime(c(336, 84), units = "hours")
)
saveRDS(types, "types.rds")
