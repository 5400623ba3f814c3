# Builds the demo cohort from the Bioconductor packages ALL and annotate (Debian: r-bioc-all,
# r-bioc-annotate). Run from the root of the repository: Rscript scripts/make-demo.R

suppressPackageStartupMessages(library(Biobase))
data(ALL, package = "ALL")
data(hgu95All, package = "annotate")
data_directory <- Sys.getenv("SIGFOLD_DATA", "../shared")
variable_gene_count <- 1500

hgnc <- read.delim("crates/sigfold-data/data/hgnc.tsv.gz", quote = "", colClasses = "character")
values <- exprs(ALL)
entrez_ids <- vapply(mget(rownames(values), hgu95All, ifnotfound = NA), function(id) as.character(id[1]), "")
symbols <- hgnc$symbol[match(entrez_ids, hgnc$entrez_id, incomparables = c(NA, ""))]

# For each gene, select the probe set with the highest mean.
probe_indices <- order(-rowMeans(values))
probe_indices <- probe_indices[!is.na(symbols[probe_indices]) & !duplicated(symbols[probe_indices])]
values <- values[probe_indices, ]
rownames(values) <- symbols[probe_indices]

clusters <- strsplit(readLines(file.path(data_directory, "presets/lung-drivers.gmt")), "\t")
preset_genes <- c(read.delim(file.path(data_directory, "presets/bcl2-candidates.tsv"))$gene,
             unlist(lapply(clusters, tail, -2)))
is_renamed_preset <- vapply(strsplit(hgnc$previous_symbols, "|", fixed = TRUE),
                  function(previous_symbols) any(previous_symbols %in% setdiff(preset_genes, hgnc$symbol)), logical(1))
variable_genes <- head(names(sort(-apply(values, 1, var))), variable_gene_count)
genes <- sort(intersect(rownames(values), c(variable_genes, preset_genes, hgnc$symbol[is_renamed_preset])), method = "radix")

sample_ids <- paste0("ALL", colnames(values))
colnames(values) <- sample_ids
output_directory <- "crates/sigfold-core/data/demo"
write_tsv <- function(table, file) write.table(table, file, sep = "\t", quote = FALSE, row.names = FALSE)
write_tsv(data.frame(gene = genes, round(values[genes, ], 2)), gzfile(file.path(output_directory, "expression.tsv.gz")))

patients <- pData(ALL)
write_tsv(data.frame(
  sample = sample_ids,
  sex = patients$sex,
  age = patients$age,
  lineage = substr(patients$BT, 1, 1),
  stage = patients$BT,
  molecular = patients$mol.biol,
  bcr_abl = ifelse(patients$mol.biol == "BCR/ABL", "positive", "negative"),
  remission = patients$remission,
  relapse = patients$relapse
), file.path(output_directory, "samples.tsv"))
