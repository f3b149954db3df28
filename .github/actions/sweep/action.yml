name: Run a sweep
description: Runs a benchmark sweep with sweepd. Where there is no sweepctl, it builds one first.

inputs:
  sweep:
    description: A folder, or a name under the host's sweep_root. Leave it out to only install sweepctl.
    default: ""
  upload:
    description: Whether to upload to the sweep's targets when the run ends.
    default: "false"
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
    description: Whether a benchmark that regressed or is missing fails the step.
    default: "false"

outputs:
  run-id:
    description: The run's id on the host.
    value: ${{ steps.sweep.outputs.run-id }}
  state:
    description: succeeded, failed or cancelled.
    value: ${{ steps.sweep.outputs.state }}
  results:
    description: The folder that the results were published in.
    value: ${{ steps.sweep.outputs.results }}

runs:
  using: composite
  steps:
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/install.sh"'
    - id: sweep
      shell: bash
      # The runner signals only this process, so it must become sweepctl.
      run: exec "$GITHUB_ACTION_PATH/run.sh"
      env:
        INPUT_SWEEP: ${{ inputs.sweep }}
        INPUT_UPLOAD: ${{ inputs.upload }}
        INPUT_KEY: ${{ inputs.key }}
        INPUT_GROUP: ${{ inputs.group }}
        INPUT_CANCEL_IN_PROGRESS: ${{ inputs.cancel-in-progress }}
        INPUT_MATRIX: ${{ inputs.matrix }}
        INPUT_SET: ${{ inputs.set }}
        INPUT_FAIL_ON_REGRESSION: ${{ inputs.fail-on-regression }}
