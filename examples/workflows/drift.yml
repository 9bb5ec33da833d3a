# Fails when any cluster differs from its file. It assumes that keelson is in the repository's package.json.
name: Drift
on:
  schedule:
    - cron: "17 * * * *"
permissions:
  contents: read
  id-token: write
jobs:
  plan:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - run: npm ci
      - uses: aws-actions/configure-aws-credentials@v4
        with:
          # `keelson permissions --for plan` prints the policy for this role.
          role-to-assume: ${{ vars.PLAN_ROLE_ARN }}
          aws-region: us-west-2
      - run: npx --no-install keelson plan -f clusters/ --detailed-exitcode --format markdown >> "$GITHUB_STEP_SUMMARY"
