#!/usr/bin/env bash
# Prints the definition of PageTemplate(). A line "{{NAME}}" stands for that file beside the page.
set -euo pipefail

echo '#include "tools/report/page/page.h"'
printf 'std::string_view sporeport::report::PageTemplate() { return R"sporeport_page('
while IFS= read -r line; do
  if [[ "$line" =~ ^\{\{(.+)\}\}$ ]]; then
    cat "$(dirname "$1")/${BASH_REMATCH[1]}"
  else
    printf '%s\n' "$line"
  fi
done <"$1"
printf ')sporeport_page"; }\n'
