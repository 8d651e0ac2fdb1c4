#!/usr/bin/env bash
# Prints the definition of EmbeddedFiles() for the files named in the arguments.
set -euo pipefail

cat <<'END'
#include "frontend/rules/embedded.h"
namespace sporeport::rules {
using namespace std::string_view_literals;
constexpr EmbeddedFile kFiles[] = {
END
printf '%s\n' "$@" | LC_ALL=C sort | while read -r path; do
  printf '{"%s", R"sporeport_file(' "${path#*frontend/rules/}"
  cat "$path"
  printf ')sporeport_file"sv},\n'
done
cat <<'END'
};
std::span<const EmbeddedFile> EmbeddedFiles() { return kFiles; }
}
END
