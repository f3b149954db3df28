# TorchBench's nightly and its bisection. Tonight's run is compared with the last; if something regressed, the
# commit is found, and filed through the sweep's github-issue target.
name: Nightly and bisection
on:
  schedule:
    - cron: 0 14 * * *
permissions:
  contents: read
  issues: write
jobs:
  nightly:
    runs-on: self-hosted
    timeout-minutes: 2880
    steps:
      - run: |
          last=$(sweepctl list --json | jq '[.[] | select(.sweep == "nightly" and .state == "succeeded")][0].id')
          tonight=$(sweepctl run nightly --json | jq .id)
          if [[ $last != null ]]; then sweepctl compare "$last" "$tonight" --write-bisection "bisection-$tonight"; fi
          if [[ -d bisection-$tonight ]]; then exec sweepctl bisect "bisection-$tonight" --upload; fi
        shell: bash
        env:
          GITHUB_TOKEN: ${{ github.token }}
      - uses: actions/upload-artifact@v4
        if: env.TORCHBENCH_PERF_BISECTION_NONEMPTY_SIGNAL
        with:
          name: bisection
          path: bisection-*
