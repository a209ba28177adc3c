name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    # `make test` installs Debian's packages. Ubuntu has Chromium only as a snap.
    container:
      image: debian:12
      # Tests make network and mount namespaces of their own, which Docker and Ubuntu's AppArmor refuse by default.
      options: >-
        --init --shm-size 1g --cap-add SYS_ADMIN --cap-add NET_ADMIN
        --security-opt apparmor=unconfined --security-opt seccomp=unconfined
    steps:
      - name: Install git and make
        run: |
          apt-get update
          apt-get install -y --no-install-recommends ca-certificates git make
          git config --system --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: make test
