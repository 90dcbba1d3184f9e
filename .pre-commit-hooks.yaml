- id: nform-lint
  name: nform lint
  description: Check transform-dialect schedules. Needs nform on the PATH.
  entry: nform lint
  language: system
  files: schedule.*\.mlir$
  require_serial: true
