# A hook checks the one model that its `args` name. It runs when any Python file changes, since a
# model's shapes also depend on what it imports. See docs/install.md.
- id: shape_check
  name: shape_check
  description: Finds a model's shape errors without running it. Builds Sporeport on first use.
  entry: sporeport shape_check
  language: python
  types: [python]
  pass_filenames: false

- id: shape_check-system
  name: shape_check
  description: Finds a model's shape errors without running it. Uses the sporeport on your PATH.
  entry: sporeport shape_check
  language: system
  types: [python]
  pass_filenames: false
