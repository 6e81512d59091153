# Runs one request for runner.py, with base R alone: Rscript runner.R REQUEST REPLY
# The user's code owns the global environment, so nothing here is looked up in it.
local(envir = new.env(parent = baseenv()), {
  paths <- commandArgs(trailingOnly = TRUE)
  request <- readRDS(paths[1])

  pin_locale <- function() {
    try_locales <- function(category, locales, holds) {
      for (locale in locales) if (!holds()) suppressWarnings(Sys.setlocale(category, locale))
      holds()
    }
    in_utf8 <- function() l10n_info()[["UTF-8"]]
    in_english <- function() identical(sort(c("B", "b", "A", "a")), c("a", "A", "b", "B"))
    if (!try_locales("LC_CTYPE", c("C.UTF-8", "en_US.UTF-8"), in_utf8)) {
      stop("R has no UTF-8 locale. Install C.UTF-8 or en_US.UTF-8.", call. = FALSE)
    }
    if (capabilities("ICU")) {
      icuSetCollate(locale = "en_US")
      if (in_english()) return("en_US (ICU)")
    }
    if (!try_locales("LC_COLLATE", c("en_US.UTF-8", "English"), in_english)) {
      stop("R cannot sort text in English order. Install the en_US.UTF-8 locale.", call. = FALSE)
    }
    Sys.getlocale("LC_COLLATE")
  }

  text <- function(x) enc2utf8(as.character(x))
  known_classes <- c("data.frame", "ordered", "factor", "Date", "POSIXct", "POSIXt", "difftime")

  # Reduces a value to the vectors, lists and attributes that serialization.py reads.
  plain <- function(x, depth = 0L) {
    if (is.null(x)) return(NULL)
    if (depth > request$max_depth) {
      stop("The value nests more than ", request$max_depth, " deep; flatten it.", call. = FALSE)
    }
    if (is.object(x)) {
      if (inherits(x, "POSIXlt")) x <- as.POSIXct(x)
      if (inherits(x, "difftime")) units(x) <- "secs"
      if (inherits(x, "integer64")) x <- as.double(x)
      if (inherits(x, "numeric_version")) x <- as.character(x)
    }
    if (is.pairlist(x) || is.expression(x)) x <- as.list(x)
    if (is.language(x)) return(text(paste(trimws(deparse(x, 500L)), collapse = " ")))
    if (is.complex(x)) stop("The value is complex; return Re() and Im() of it.", call. = FALSE)
    if (!is.atomic(x) && !is.list(x)) {
      # A fit holds functions and environments beside its numbers; they must not hide the rest.
      if (depth > 0L) return(paste0("<", class(x)[1], ">"))
      stop("The last expression gives a ", class(x)[1], "; end the code with data.", call. = FALSE)
    }
    old <- attributes(x)
    rows <- if (is.data.frame(x)) .row_names_info(x, 0L)
    attributes(x) <- NULL
    x <- switch(typeof(x),
      list = lapply(x, plain, depth + 1L), character = enc2utf8(x), raw = as.integer(x), x
    )
    if (is.null(old)) return(x)
    classes <- as.character(old[["class"]])
    classes <- classes[classes %in% known_classes]
    new <- list(
      dim = as.integer(old[["dim"]]),
      dimnames = if (is.null(rows)) unname(lapply(old[["dimnames"]], text)),
      levels = if ("factor" %in% classes) text(old[["levels"]]),
      tzone = if ("POSIXct" %in% classes) text(old[["tzone"]]),
      units = if ("difftime" %in% classes) "secs",
      class = classes
    )
    new <- new[lengths(new) > 0L]
    if (!is.null(old[["names"]])) new$names <- text(old[["names"]])
    if (!is.null(rows)) new$row.names <- if (is.character(rows)) text(rows) else as.integer(rows)
    attributes(x) <- new
    x
  }

  package_versions <- function() {
    loaded <- sort(loadedNamespaces(), method = "radix")
    is_base <- function(name) identical(utils::packageDescription(name, fields = "Priority"), "base")
    added <- loaded[!vapply(loaded, is_base, NA)]
    sapply(added, function(name) unname(getNamespaceVersion(name)), simplify = FALSE)
  }

  run <- function() {
    collation <- pin_locale()
    steps <- parse(text = request$code, keep.source = FALSE, encoding = "UTF-8")
    list2env(request$inputs, globalenv())
    value <- NULL
    for (step in steps) value <- eval(step, globalenv())
    list(
      value = plain(value), version = as.character(getRversion()),
      packages = package_versions(), collation = collation
    )
  }

  describe <- function(error) {
    call <- conditionCall(error)
    ours <- is.null(call) || identical(call, quote(eval(step, globalenv()))) ||
      identical(call[[1]], quote(parse))
    place <- if (ours) "" else paste0(" in ", deparse(call, 80L)[1])
    list(error = text(paste0("Error", place, ": ", conditionMessage(error), collapse = "\n")))
  }

  saveRDS(tryCatch(run(), error = describe), paths[2], version = 2, compress = FALSE)
})
