# Files as R writes them, and what R reads back from them.
trial <- data.frame(
  dose = c(1.5, NA, -3.125, 1e-20, 1234.5, 1 / 3),
  count = c(1L, 20L, 3L, 100000L, 5L, -6L),
  arm = factor(c("low", "high", NA, "None", "low", "high"), c("low", "None", "high", "unused")),
  grade = ordered(c("c", "b", "a", "c", "b", "b"), c("c", "b", "a")),
  note = c("a \"b\", c; d", "Z\u00fcrich", "", " padded ", "two\nlines", "null"),
  cured = c(TRUE, NA, FALSE, TRUE, TRUE, FALSE),
  seen = c(TRUE, TRUE, FALSE, TRUE, FALSE, FALSE),
  limit = c(Inf, -Inf, NaN, 0, 1e5, 1e300)
)
cars3 <- mtcars[1:3, c("mpg", "wt")]

through_text <- function(write, read) {
  file <- tempfile()
  write(file)
  list(text = readChar(file, file.size(file)), frame = read(file))
}
named_rows <- function(read, ...) function(file) read(file, row.names = 1, ...)
text_files <- list(
  write.csv = through_text(function(f) write.csv(trial, f), named_rows(read.csv)),
  write.csv2 = through_text(function(f) write.csv2(trial, f), named_rows(read.csv2)),
  no_row_names = through_text(function(f) write.csv(trial, f, row.names = FALSE), read.csv),
  no_row_names2 = through_text(function(f) write.csv2(trial, f, row.names = FALSE), read.csv2),
  empty_na = through_text(function(f) write.csv(trial, f, na = ""), named_rows(read.csv)),
  named_rows = through_text(function(f) write.csv(cars3, f), named_rows(read.csv)),
  unquoted = through_text(function(f) write.csv(cars3, f, quote = FALSE), named_rows(read.csv)),
  one_column = through_text(function(f) write.csv2(trial["dose"], f), named_rows(read.csv2)),
  write.table = through_text(function(f) write.table(trial, f), read.table),
  tabs = through_text(function(f) write.table(cars3, f, sep = "\t", quote = FALSE), read.delim),
  commas = through_text(function(f) write.table(cars3, f, sep = ","), read.csv)
)

# Uncompressed, in hexadecimal, and with the writer's version fixed so that the record cannot drift.
bytes_of <- function(write, version_at) {
  file <- tempfile()
  write(file)
  bytes <- readBin(file, "raw", file.size(file))
  bytes[version_at + 1:4] <- as.raw(c(0, 4, 5, 0))
  paste(bytes, collapse = "")
}
rds <- function(x, ...) bytes_of(function(f) saveRDS(x, f, compress = FALSE, ...), 6)
workspace <- function(...) {
  objects <- list(...)
  bytes_of(function(f) {
    save(list = names(objects), envir = list2env(objects), file = f, compress = FALSE)
  }, 11)
}

# R saves these columns in compact forms, so long as nothing has looked at them.
compact <- function() {
  data.frame(
    rising = 1:4, falling = 4:1, real = as.numeric(4:1), sorted = sort(c(3, 1, 2, 0.5)),
    of_integers = as.character(c(1L, NA, 100000L, -4L)),
    of_doubles = as.character(c(0.1 + 0.2, NA, NaN, 1e5)),
    without_exponents = local({
      old <- options(scipen = 999)
      on.exit(options(old))
      as.character(c(1e5, 1e-4, 1.5e10, 2))
    })
  )
}
compiled <- compiler::cmpfun(eval(str2lang("function(x) function(y) g(x + 1, x + 1)"), baseenv()))
nested <- data.frame(x = c(1, 2, 6))
nested$scaled <- scale(nested$x)
nested$m <- cbind(a = 1:3, b = 4:6)
latin1 <- data.frame(city = iconv("Z\u00fcrich", "UTF-8", "latin1"))
times <- data.frame(
  day = as.Date(c("2020-02-29", NA)), at = as.POSIXct(c("2020-07-01 12:00", NA), "Europe/Berlin")
)
# As haven::read_sav(user_na = TRUE) leaves them. Its is.na() is TRUE for the declared codes.
labelled <- function(x, ...) {
  structure(x, ..., class = c("haven_labelled_spss", "haven_labelled", "vctrs_vctr", typeof(x)))
}
spss <- structure(class = "data.frame", row.names = 1:4, list(
  codes = labelled(c(1, 99, NA, 98), na_values = c(98, 99), labels = c(refused = 99)),
  range = labelled(c(-9L, 0L, -1L, 7L), na_range = c(-Inf, -1)),
  both = labelled(c(1, 90, 99, -1), na_values = -1, na_range = c(90, 99)),
  text = labelled(c("a", "X", "b", NA), na_values = "X")
))
texts <- list(
  mixed_spacing = "year\tx y\n2001\t5\t1.5\n2002\t7\t2.5\n",
  comments = "# note\n# more\nx y\n1 2\n3 4\n",
  inner_comments = "# it's a, b\nx g # names\n1 \"a # b\"\n# 2 z\n3 c # \"odd\n",
  single_quotes = "'my x' g\n1 'c d'\n2 'say \"e\"'\n3 \"it's\"\n4 '# f'\n"
)
read_table <- lapply(texts, function(text) {
  list(text = text, frame = read.table(text = text, header = TRUE, check.names = FALSE))
})
truths <- "a,b,c,d\nTrue,true,T,TRUE\nFalse,,F,false\n,false,,TRUE\n"
repeated <- matrix(c(1.5, 2, 3, 4, 5, 6.5), 3, dimnames = list(c("a", "b", "a"), c("x", "y")))
stata <- tempfile()
foreign::write.dta(transform(trial[1:4], day = as.Date("2020-02-28") + 0:5), stata, version = 10)
stata_bytes <- readBin(stata, "raw", file.size(stata))
odd_names <- c("my col", "2020", "x", "x", "", "if", "a-b", ".5", "_a", "\u00e9t\u00e9", "x.1")

list(
  trial = trial, cars3 = cars3, compact = compact(), text_files = text_files,
  read_table = read_table, truths = list(text = truths, frame = read.csv(text = truths)),
  repeated = list(
    csv = capture.output(write.csv(repeated)), table = capture.output(write.table(repeated))
  ),
  stata = list(bytes = paste(stata_bytes, collapse = ""), frame = droplevels(foreign::read.dta(stata))),
  odd_names = odd_names, made_names = make.names(odd_names, unique = TRUE),
  r_files = list(
    trial = rds(trial), version_2 = rds(trial, version = 2), cars3 = rds(cars3),
    compact = rds(compact()), nested = rds(nested), latin1 = rds(latin1), times = rds(times),
    spss = rds(spss), matrix = rds(as.matrix(cars3)), vector = rds(1:3 / 2),
    list_column = rds(data.frame(x = 1:2, items = I(list(1, 2:3)))),
    one_frame = workspace(k = 10, trial = trial, m = diag(2), settings = list(a = 1)),
    with_code = workspace(
      bytes = as.raw(1:3), link = compiled, base = .BaseNamespaceEnv, cars3 = cars3
    ),
    two_frames = workspace(trial = trial, cars3 = cars3)
  )
)
