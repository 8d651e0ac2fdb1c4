#!/usr/bin/env bash
# Rewrites what is generated from the rules: attributes.tsv, signatures.tsv and docs/apis.md.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/../.."

pytorch=$(third_party/install_env.sh pytorch)
mindspore=$(third_party/install_env.sh mindspore)
PYTORCH_PYTHON="$pytorch/bin/python" "$mindspore/bin/python" frontend/rules/tests/tables_test.py --update
# Through a variable, so that a failed build leaves the page as it was.
page=$(./bazelw run //tools:api_table)
printf '%s\n' "$page" >docs/apis.md
