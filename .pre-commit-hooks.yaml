- id: nform-lint
  name: nform lint
  description: Check transform-dialect schedules. Needs nform on the PATH.
  entry: nform lint --skip-payloads
  language: system
  files: schedule.*\.mlir$
  require_serial: true
