name: macOS

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-15, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # Only a stream that is already running gets Seatbelt's reports; `log show` may never have them.
      - name: Listen for what Seatbelt refuses
        run: |
          nohup /usr/bin/log stream --style compact --predicate 'sender == "Sandbox"' \
            >"$RUNNER_TEMP/denials.txt" 2>&1 &
      - name: Install
        id: install
        run: |
          ./install.sh
          echo "$HOME/.local/bin" >>"$GITHUB_PATH"
      - name: Self-test
        run: dsh-airlock --selftest
      - name: Proof
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        run: dsh-airlock --prove --out "$RUNNER_TEMP/proof"
      - name: Tests
        if: ${{ !cancelled() }}
        run: tests/run.sh
      - name: What Seatbelt refused
        if: ${{ failure() }}
        run: tail -n 500 "$RUNNER_TEMP/denials.txt"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: proof-${{ matrix.os }}
          path: |
            ${{ runner.temp }}/proof
            ${{ runner.temp }}/denials.txt

  homebrew:
    runs-on: macos-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Install from the formula
        run: |
          git checkout -B main
          brew tap local/dsh-airlock "$PWD"
          brew install --HEAD local/dsh-airlock/dsh-airlock
          brew test local/dsh-airlock/dsh-airlock
      - name: Proof
        run: |
          dsh-airlock-get-dsh
          dsh-airlock --prove
