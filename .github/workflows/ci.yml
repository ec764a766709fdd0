name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  parts:
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    outputs:
      names: ${{ steps.list.outputs.names }}
    steps:
      - uses: actions/checkout@v4
      - id: list
        run: echo "names=$(.ci/run --list | jq -Rnc '[inputs]')" >>"$GITHUB_OUTPUT"

  linux:
    needs: parts
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        part: ${{ fromJSON(needs.parts.outputs.names) }}
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Allow the user namespaces that the sandbox and the tests' networks need
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run "$PART"
        env:
          PART: ${{ matrix.part }}

  macos:
    runs-on: macos-15 # arm64
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: make test

  metal:
    runs-on: macos-15
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: tools/setup build && make -j4
      - name: Install CuMetal
        continue-on-error: true # the next step then reports that all was skipped
        run: |
          xcrun metal --version || xcodebuild -downloadComponent MetalToolchain
          brew install lulzx/tap/cumetal
          cumetal doctor
      - name: Run the probes and two exercises
        run: python3 .ci/metal.py build/lab
