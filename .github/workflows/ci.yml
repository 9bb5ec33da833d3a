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
    strategy:
      matrix:
        node: ["20.20", "22", "24"]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}
      - uses: mamba-org/setup-micromamba@v2
      # CloudFormation's provider meta-schema is published nowhere else.
      - uses: actions/checkout@v4
        with:
          repository: aws-cloudformation/cloudformation-cli
          sparse-checkout: src/rpdk/core/data/schema
          path: .tools/cloudformation-cli
      - run: bash .ci/run
        env:
          KEELSON_PROVIDER_SCHEMAS: ${{ github.workspace }}/.tools/cloudformation-cli/src/rpdk/core/data/schema
