name: promptlint
description: Find what breaks LLM prompt caching, and show what a pull request does to the bill.
branding:
  icon: zap
  color: yellow

inputs:
  paths:
    description: Files and folders to check, one on each line.
    default: .
  args:
    description: More options for `promptlint check`, with spaces between them.
    default: ""
  format:
    description: The output format.
    default: github
  output-file:
    description: Write the report to this file instead of the log.
    default: ""
  changes:
    description: On a pull request, `summary` writes what it does to the bill to the job summary, and `gate` can also fail the job. Or `none`.
    default: summary
  changes-args:
    description: More options for `promptlint changes`, with spaces between them.
    default: ""
  working-directory:
    description: The folder to run in.
    default: .
  python-version:
    description: The Python that runs promptlint, 3.11 or later. It need not be the project's.
    default: "3.13"

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false

    - id: install
      name: Install promptlint
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/promptlint"
        for bin in "$RUNNER_TEMP"/promptlint/{bin,Scripts}; do [ -d "$bin" ] && break; done
        "$bin/python" -I -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
        echo "command=$bin/promptlint" >> "$GITHUB_OUTPUT"

    # Inputs arrive as variables, so that the shell never reads them as code.
    - name: Show what the pull request does to the bill
      if: github.event_name == 'pull_request' && inputs.changes != 'none'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        PROMPTLINT: ${{ steps.install.outputs.command }}
        PATHS: ${{ inputs.paths }}
        ARGS: ${{ inputs.changes-args }}
        MODE: ${{ inputs.changes }}
        BASE_SHA: ${{ github.event.pull_request.base.sha }}
      run: |
        set -o noglob
        if [ "$MODE" != summary ] && [ "$MODE" != gate ]; then
          echo "::error title=promptlint::The input 'changes' must be summary, gate or none."
          exit 2
        fi
        base="$BASE_SHA..."
        # The usual checkout is one commit: the pull request, merged into its first parent.
        if [ "$(git rev-parse HEAD)" = "$GITHUB_SHA" ]; then
          base=$(git cat-file commit HEAD | sed -n '2s/^parent //p')
          git cat-file -e "$base" 2>/dev/null || git fetch --quiet --no-tags --depth=1 origin "$base" || true
        fi
        command=("$PROMPTLINT" changes "$base" --format markdown)
        for word in $ARGS; do command+=("$word"); done
        while IFS= read -r path; do
          if [ -n "$path" ]; then command+=("--path=$path"); fi
        done <<< "$PATHS"
        status=0
        "${command[@]}" >> "$GITHUB_STEP_SUMMARY" || status=$?
        if [ "$status" != 0 ] && [ "$MODE" = gate ]; then
          echo "::error title=promptlint::The change does not pass; see the job summary and the log."
          exit "$status"
        elif [ "$status" = 2 ]; then
          echo "::warning title=promptlint::The change could not be priced in full; see the log."
        fi

    - name: Run promptlint
      if: ${{ !cancelled() && steps.install.outcome == 'success' }}
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        PROMPTLINT: ${{ steps.install.outputs.command }}
        PATHS: ${{ inputs.paths }}
        ARGS: ${{ inputs.args }}
        FORMAT: ${{ inputs.format }}
        OUTPUT_FILE: ${{ inputs.output-file }}
      run: |
        set -o noglob
        command=("$PROMPTLINT" check --format "$FORMAT")
        if [ -n "$OUTPUT_FILE" ]; then command+=(--output-file "$OUTPUT_FILE"); fi
        for word in $ARGS; do command+=("$word"); done
        command+=(--)
        while IFS= read -r path; do
          if [ -n "$path" ]; then command+=("$path"); fi
        done <<< "$PATHS"
        "${command[@]}"
