# TorchBench's nightly and its bisection. Tonight's run is compared with the last; if something regressed, the
# commit is found, and filed through the sweep's github-issue target.
name: Nightly and bisection
on:
  schedule:
    - cron: 0 14 * * *
permissions:
  contents: read
jobs:
  nightly:
    runs-on: self-hosted
    timeout-minutes: 2880
    outputs:
      bisection: ${{ steps.bisect.outputs.run-id }}
    defaults:
      run:
        shell: bash
    steps:
      # With exec, a cancel of the job reaches sweepctl.
      - id: tonight
        run: exec sweepctl run nightly
      - id: bisect
        run: |
          last=$(sweepctl list --json | jq "[.[] | select(.sweep == \"nightly\" and .state == \"succeeded\" and .id < $RUN)][0].id")
          if [[ $last != null ]]; then sweepctl compare "$last" "$RUN" --write-bisection "bisection-$RUN"; fi
          if [[ -d bisection-$RUN ]]; then exec sweepctl bisect "bisection-$RUN"; fi
        env:
          RUN: ${{ steps.tonight.outputs.run-id }}
      - uses: actions/upload-artifact@v4
        if: env.TORCHBENCH_PERF_BISECTION_NONEMPTY_SIGNAL
        with:
          name: bisection
          path: bisection-*
  # A job of its own, because a job's token lasts at most 24 hours.
  file:
    needs: nightly
    if: needs.nightly.outputs.bisection
    runs-on: self-hosted
    permissions:
      issues: write
    steps:
      - run: exec sweepctl upload "$RUN"
        shell: bash
        env:
          RUN: ${{ needs.nightly.outputs.bisection }}
          GITHUB_TOKEN: ${{ github.token }}
