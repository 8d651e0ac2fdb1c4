// Runs a fuzz target on the files that the arguments name.

#include <cstdint>
#include <iostream>
#include <string>

#include "core/files.h"
#include "fuzz/fuzzer.h"

int main(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) {
    std::cout << argv[i] << '\n' << std::flush;
    sporeport::Fuzz(sporeport::ReadFile(argv[i], SIZE_MAX).value());
  }
  return argc > 1 ? 0 : 1;
}
