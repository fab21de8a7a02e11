# Copy this to .github/workflows/racebench.yml, set the repository variable RACEBENCH_REPOSITORY to
# the owner/name of your copy of racebench, and adapt the marked step to your build.
name: racebench

on:
  pull_request:
  schedule:
    - cron: '17 3 * * *'

permissions:
  contents: read
  security-events: write

jobs:
  explore:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.RACEBENCH_REPOSITORY }}
          path: .racebench
      - name: Install racebench
        run: |
          .racebench/tools/dev build
          cmake --install .racebench/build --prefix /usr/local

      - name: Build the tests # yours
        run: |
          cmake -G Ninja -B build-race \
            -DCMAKE_C_COMPILER=racebench-cc -DCMAKE_CXX_COMPILER=racebench-c++
          cmake --build build-race
      - name: Explore them, with new seeds in each run
        run: >
          racebench test build-race --time 10m --first-seed $((GITHUB_RUN_NUMBER * 1000000 + 1))
          --junit racebench.xml --sarif racebench.sarif

      - name: Show the findings on their lines
        if: always() && hashFiles('racebench.sarif') != ''
        uses: github/codeql-action/upload-sarif@v3
        with:
          sarif_file: racebench.sarif

      - name: Keep the traces, and the programs that replay them
        if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: racebench
          path: |
            racebench-out
            racebench.xml
            build-race
