name: Set up heddle
description: Installs heddle's wheel, which brings its own compiler, into the job's Python.
inputs:
  wheel:
    description: The wheel's path or URL. By default it comes from the release whose tag names this action.
    default: ""
runs:
  using: composite
  steps:
    - shell: bash
      env:
        WHEEL: ${{ inputs.wheel }}
        REPOSITORY: ${{ github.action_repository }}
        TAG: ${{ github.action_ref }}
        GH_TOKEN: ${{ github.token }}
      run: |
        if [[ -z $WHEEL ]]; then
          WHEEL=$(gh release download "$TAG" --repo "$REPOSITORY" --pattern "heddle-*_$(uname -m).whl" --dir "$RUNNER_TEMP/heddle" --clobber &&
            echo "$RUNNER_TEMP"/heddle/*.whl)
        fi
        python3 -m pip install -- "$WHEEL"
