# Compares each pull request with its merge base, and keeps one comment on it up to date. The host file needs
# `uploads: {comment: {type: github-comment}}`.
name: Is it slower?
on: pull_request
permissions:
  contents: read
  pull-requests: write
jobs:
  ab:
    # A fork's code would run on your host unreviewed; see docs/ci.md.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: ./.github/actions/sweep
        with:
          command: pytest benchmarks/
          set: upload.to=comment
          upload: true
          group: pull-${{ github.event.number }}
          cancel-in-progress: true
          fail-on-regression: true
          # With true, the step also passes where noise left a loss neither shown nor ruled out.
          allow-undecided: false
        env:
          GITHUB_TOKEN: ${{ github.token }}
