#!/usr/bin/env bash
# Usage: api_table_test.sh API_TABLE PAGE
set -euo pipefail

"$1" | diff "$2" - || {
  echo "Run: frontend/rules/update.sh"
  exit 1
}
