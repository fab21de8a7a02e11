# The jobs of .ci/run, side by side.
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    name: ${{ matrix.job }}
    runs-on: ubuntu-latest
    container:
      image: debian:12
      options: --init ${{ matrix.options }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        job: [lint, test, slow, tsan, matrix gcc, matrix newest-clang, matrix sanitizers]
        include:
          # tools/in-debian mounts, which a container may not do by default.
          - job: matrix debian-13
            options: --cap-add SYS_ADMIN --security-opt apparmor=unconfined
    steps:
      - name: Install what the checkout and micromamba need
        run: |
          apt-get update
          apt-get install -y --no-install-recommends bzip2 ca-certificates git
          git config --global --add safe.directory '*'
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        if: matrix.job == 'lint' || matrix.job == 'matrix newest-clang'
        with:
          init-shell: none
          micromamba-binary-path: /usr/local/bin/micromamba
      - run: tools/dev ${{ matrix.job }}
