#!/usr/bin/env bash
# Gradescope runs this once, as root, to build the autograder's image.
set -euo pipefail
root="${AUTOGRADER:-/autograder}"
cd "$root/source"

# Gradescope's Ubuntu may have too old a Python, and uv fetches one if so.
if ! command -v uv >/dev/null; then
    if ! python3 -m pip --version >/dev/null 2>&1; then
        apt-get update -qq
        apt-get install -y -qq python3-pip
    fi
    python3 -m pip install --quiet --target "$root/tools" uv
    PATH="$root/tools/bin:$PATH"
fi
export UV_PYTHON_INSTALL_DIR="$root/python" UV_COMPILE_BYTECODE=1
uv venv --quiet --clear --python '>=3.11,<3.14' "$root/env"
uv pip install --quiet --python "$root/env" --requirement requirements.txt

# Compile the simulator now, so that no submission waits for it. Submissions may be run on
# another kind of processor than this one.
export CUDASIM_LAB_CACHE="$root/cache" NUMBA_CPU_NAME=generic
"$root/env/bin/python3" -m cudasim_lab.grading.formats.gradescope
chmod -R a+rX "$root/source" "$root/env"
