# Copy this to .github/workflows/racebench.yml, set the repository variable RACEBENCH_REPOSITORY to
# the owner/name of your copy of racebench, and put your own test in the two marked steps.
name: racebench

on:
  pull_request:
  schedule:
    - cron: '17 3 * * *'

permissions:
  contents: read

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

      - name: Build the test # yours
        run: racebench cc -O1 queue_test.c -o queue_test
      - name: Explore it, with new seeds in each run # yours
        run: >
          racebench run --seeds 100000 --first-seed $((GITHUB_RUN_NUMBER * 100000 + 1))
          --time 10m --junit racebench.xml ./queue_test

      - name: Keep the traces, and the program that replays them
        if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: racebench
          path: |
            racebench-out
            racebench.xml
            queue_test
