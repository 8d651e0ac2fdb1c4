// What the fuzz targets share. Each defines `Fuzz`, and fails a CHECK where a promise is broken.

#ifndef SPOREPORT_FUZZ_FUZZER_H_
#define SPOREPORT_FUZZ_FUZZER_H_

#include <string_view>

namespace sporeport {

void Fuzz(std::string_view input);

}  // namespace sporeport

#endif  // SPOREPORT_FUZZ_FUZZER_H_
