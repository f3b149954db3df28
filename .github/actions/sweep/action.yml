name: Run a sweep
description: Runs a benchmark sweep with sweepd. Where there is no sweepctl, it fetches the portable tarball first.

inputs:
  sweep:
    description: A folder, or a name under the host's sweep_root. Leave out this and `command` to only install sweepctl.
    default: ""
  command:
    description: A command to compare between a pull request and its merge base, as with `sweepctl ab`.
    default: ""
  against:
    description: What to compare with, in place of the merge base. With `sweep`, give `merge-base` to compare at all.
    default: ""
  build:
    description: For a comparison, the command that builds each side.
    default: ""
  with:
    description: For a comparison, further packages for both sides, one a line.
    default: ""
  upload:
    description: Whether to upload to the sweep's targets when the run ends.
    default: "false"
  history:
    description: For a runner that does not last, the folder or s3://BUCKET/PREFIX that keeps the sweep's past and its alerts.
    default: ""
  key:
    description: The same key gives the same run, which then outlives a job that is cancelled or times out.
    default: ""
  group:
    description: A concurrency group on the host.
    default: ""
  cancel-in-progress:
    description: Whether to cancel the group's running run too.
    default: "false"
  matrix:
    description: 'A test matrix, as in {"include": [...]}.'
    default: ""
  set:
    description: KEY=VALUE for sweep.yaml, one a line.
    default: ""
  fail-on-regression:
    description: Whether the step fails if a benchmark regressed or is missing, or if a loss could not be ruled out.
    default: "false"
  allow-undecided:
    description: Whether the step passes where a loss could be neither shown nor ruled out.
    default: "false"
  max-loss:
    description: The loss that must not pass. The default is the sweep's, or 10%.
    default: ""
  tarball:
    description: For a runner without sweepctl, the path or URL of the portable tarball. The default is the release of this action's repository.
    default: ""
  sha256:
    description: The checksum that the tarball must have.
    default: ""

outputs:
  run-id:
    description: The run's id on the host.
    value: ${{ steps.sweep.outputs.run-id }}
  state:
    description: succeeded, failed or cancelled.
    value: ${{ steps.sweep.outputs.state }}
  gate:
    description: passed, failed, undecided or no-baseline.
    value: ${{ steps.sweep.outputs.gate }}
  results:
    description: The folder that the results were published in.
    value: ${{ steps.sweep.outputs.results }}

runs:
  using: composite
  steps:
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/install.sh"'
      env:
        INPUT_TARBALL: ${{ inputs.tarball }}
        INPUT_SHA256: ${{ inputs.sha256 }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
    - id: sweep
      shell: bash
      # The runner signals only this process, so it must become sweepctl.
      run: exec "$GITHUB_ACTION_PATH/run.sh"
      env:
        INPUT_SWEEP: ${{ inputs.sweep }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_AGAINST: ${{ inputs.against }}
        INPUT_BUILD: ${{ inputs.build }}
        INPUT_WITH: ${{ inputs.with }}
        INPUT_UPLOAD: ${{ inputs.upload }}
        INPUT_HISTORY: ${{ inputs.history }}
        INPUT_KEY: ${{ inputs.key }}
        INPUT_GROUP: ${{ inputs.group }}
        INPUT_CANCEL_IN_PROGRESS: ${{ inputs.cancel-in-progress }}
        INPUT_MATRIX: ${{ inputs.matrix }}
        INPUT_SET: ${{ inputs.set }}
        INPUT_FAIL_ON_REGRESSION: ${{ inputs.fail-on-regression }}
        INPUT_ALLOW_UNDECIDED: ${{ inputs.allow-undecided }}
        INPUT_MAX_LOSS: ${{ inputs.max-loss }}
