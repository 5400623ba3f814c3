# Writes seeded random data frames in each of R's serialisations, each beside its cells as text.
# Usage: Rscript random_tables.R DIRECTORY COUNT

arguments <- commandArgs(trailingOnly = TRUE)
setwd(arguments[[1]])
set.seed(1)

words <- c("a b", "x,y", "quo\"te", "back\\slash", "gr\u00f6\u00dfe", "\u80bf\u7624", "007")
draw_column <- function(row_count) {
  small_integers <- sample(0:3, row_count, replace = TRUE)
  switch(sample(12, 1),
    small_integers,
    as.numeric(small_integers),
    # R stores these compactly, or wraps them with the fact that they are sorted.
    seq_len(row_count),
    (row_count + 4):5,
    sort(as.numeric(small_integers)),
    as.character(small_integers),
    replace(small_integers, 1, NA),
    replace(round(rnorm(row_count), 2) + 0, row_count, NA),
    sample(words, row_count, replace = TRUE),
    iconv(sample(words[1:5], row_count, replace = TRUE), "UTF-8", "latin1"),
    factor(sample(c(words, NA), row_count, replace = TRUE), levels = sample(words)),
    as.Date("1969-12-30") + small_integers
  )
}

for (index in seq_len(as.integer(arguments[[2]]))) {
  row_count <- sample(c(2, 3, 3, 3, 4, 9), 1)
  table <- data.frame(id = paste0("P", seq_len(row_count)))
  for (name in paste0("v", 1:6)) table[[name]] <- draw_column(row_count)
  version <- sample(2:3, 1)
  is_ascii <- index %% 3 == 0
  compression <- sample(c("gzip", "bzip2", "xz"), 1)
  path <- paste0(index, ".data")
  if (index %% 2 == 0) {
    saveRDS(table, path, ascii = is_ascii, version = version, compress = compression)
  } else {
    compiled <- compiler::cmpfun(function(x, ...) if (x > 1) sum(x, ...) else list(x = x))
    save(compiled, table, file = path, ascii = is_ascii, version = version, compress = compression)
  }
  cells <- lapply(table, function(column) ifelse(is.na(column), "", enc2utf8(as.character(column))))
  lines <- c(paste(names(table), collapse = "|"), do.call(paste, c(cells, sep = "|")))
  writeLines(paste(lines, collapse = "; "), paste0(index, ".txt"), sep = "", useBytes = TRUE)
}
