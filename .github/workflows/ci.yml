name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      # Ubuntu keeps bubblewrap, which the sandbox's tests need, from making namespaces.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: bash .ci/run
