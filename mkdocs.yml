site_name: rparity
theme:
  name: readthedocs
  highlightjs: false
validation:
  omitted_files: warn
  anchors: warn
  unrecognized_links: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            heading_level: 3
            inherited_members: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false
            filters: ["!^_"]
nav:
  - index.md
  - Tutorials:
      - tutorial-clinical.md
      - tutorial-actuarial.md
      - lectures.md
  - Fit and check:
      - data.md
      - formulas.md
      - glm.md
      - inference.md
      - loess.md
      - smoothers.md
  - Choose a model:
      - choosing-variables.md
      - glmnet.md
  - Estimate the error:
      - which-estimate.md
      - assessing.md
      - bootstrap.md
      - rms.md
      - caret.md
  - Migrate from R:
      - migrating.md
      - r-functions.md
      - random-numbers.md
      - my-number-differs.md
      - differences.md
      - regression-testing.md
  - Reference:
      - api.md
      - command-line.md
      - performance.md
  - For maintainers:
      - architecture.md
      - methods-formulas.md
      - methods-glm.md
      - methods-loess.md
      - methods-smoothers.md
      - methods-selection.md
      - "Methods: glmnet": methods-glmnet.md
