name: wireproof
description: Verify that an LLM gateway keeps its contract.
inputs:
  base-url:
    description: The gateway, with or without /v1.
    required: true
  profile:
    description: openai, anthropic, square1, subq, or the folder of a vendor's profile.
    required: true
  api-key:
    description: The gateway's key. Give it from a secret.
    default: ""
  model:
    description: The models to test, separated by spaces. By default, the first listed model that converses.
    default: ""
  out:
    description: The folder for evidence and reports.
    default: wireproof-report
  args:
    description: More options for `wireproof run`, on one line or several. Quote a value that has spaces.
    default: ""
outputs:
  verdict:
    description: conformant, nonconformant or incomplete.
    value: ${{ steps.run.outputs.verdict }}
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.12"
        update-environment: false
    - shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/wireproof"
        "$RUNNER_TEMP/wireproof/bin/pip" install --quiet "$GITHUB_ACTION_PATH"
    - id: run
      shell: bash
      env:
        WIREPROOF_BASE_URL: ${{ inputs.base-url }}
        WIREPROOF_PROFILE: ${{ inputs.profile }}
        WIREPROOF_API_KEY: ${{ inputs.api-key || env.WIREPROOF_API_KEY }}
        WIREPROOF_MODEL: ${{ inputs.model }}
        WIREPROOF_OUT: ${{ inputs.out }}
        ARGS: ${{ inputs.args }}
      run: |
        # xargs splits words and honours quotes as a shell does, but expands and runs nothing.
        words="$RUNNER_TEMP/wireproof-args"
        if ! printf '%s\n' "run ${ARGS//$'\\\n'/ }" | xargs printf '%s\0' > "$words"; then
          echo "::error::args has a quote that is not closed on its line"
          exit 2
        fi
        command=("$RUNNER_TEMP/wireproof/bin/wireproof")
        while IFS= read -r -d '' word; do command+=("$word"); done < "$words"
        status=0
        "${command[@]}" || status=$?
        if [ "$status" != 2 ] && [ -f "$WIREPROOF_OUT/report.md" ]; then
          cat "$WIREPROOF_OUT/report.md" >> "$GITHUB_STEP_SUMMARY"
          echo "verdict=$(jq -r .verdict "$WIREPROOF_OUT/report.json")" >> "$GITHUB_OUTPUT"
        fi
        exit "$status"
