# Copy to .github/workflows/. It expects nform as a submodule in third_party/nform,
# and schedules that each share a file with a payload in schedules/.
name: nform
on: [push, pull_request]

permissions:
  actions: read
  contents: read
  security-events: write

jobs:
  lint:
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - run: apt-get update && apt-get install -y ca-certificates git
      - uses: actions/checkout@v5
        with:
          submodules: true
      - name: Build nform
        working-directory: third_party/nform
        run: scripts/setup && scripts/build nform
      - uses: actions/cache@v5
        with:
          path: .nform-cache
          key: nform-${{ github.sha }}
          restore-keys: nform-
      - name: Prove each step of each schedule
        run: >
          third_party/nform/build/bin/nform lint schedules/*.mlir --own-payload
          --prove-until loops --cache .nform-cache --timeout 600
          --format sarif > nform.sarif
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() && hashFiles('nform.sarif') != '' }}
        with:
          sarif_file: nform.sarif
