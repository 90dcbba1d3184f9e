# Copy to .pre-commit-config.yaml, and fill in where your copy of nform is.
repos:
  - repo: URL-OF-THE-NFORM-REPOSITORY
    rev: TAG-OR-COMMIT
    hooks:
      - id: nform-lint
        files: ^schedules/.*\.mlir$
        args: [--strict]
