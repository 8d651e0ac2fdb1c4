# For fuzz/run, which sets OUT, SOURCES, CLANG and TOOLCHAIN.

TRIPLE := x86_64-conda-linux-gnu
CXX := $(CLANG) --driver-mode=g++ --target=$(TRIPLE) --gcc-toolchain=$(TOOLCHAIN) \
  --sysroot=$(TOOLCHAIN)/$(TRIPLE)/sysroot -fsanitize=fuzzer,address,undefined
# third_party/toolchain/flags.bzl says why the headers must not see the sanitizer. The libraries were
# built with GCC, which mangles some templates as Clang 17 did.
CXXFLAGS := -std=c++20 -O1 -gline-tables-only -w -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS \
  -U__SANITIZE_ADDRESS__ '-D__has_feature(x)=0' -DGLOG_USE_GLOG_EXPORT -DPROTOBUF_USE_DLLS \
  -fclang-abi-compat=17 -I. -Ibazel-bin -isystem $(TOOLCHAIN)/include
LIBRARIES := -L$(TOOLCHAIN)/lib -Wl,-rpath,$(TOOLCHAIN)/lib -Wl,--as-needed \
  $(wildcard $(TOOLCHAIN)/lib/libabsl_*.so) -lglog -lgflags -lprotobuf-lite -lcrypto -lre2 \
  -lutf8_validity
OBJECTS := $(patsubst %.cc,$(OUT)/objects/%.o,$(SOURCES) fuzz/libfuzzer_entry.cc)

.SECONDARY:

$(OUT)/%/fuzzer: $(OBJECTS)
	$(CXX) $^ $(LIBRARIES) -o $@

$(OUT)/libraries.pch: third_party/toolchain/libraries.h fuzz/Makefile third_party/envs/lint.conda \
  third_party/envs/toolchain.conda
	cp $< $(OUT)/libraries.h
	$(CXX) $(CXXFLAGS) -fpch-instantiate-templates -x c++-header $(OUT)/libraries.h -o $@

$(OUT)/objects/%.o: %.cc $(OUT)/libraries.pch
	mkdir -p $(@D)
	$(CXX) $(CXXFLAGS) -include-pch $(OUT)/libraries.pch -MMD -MP -c $< -o $@

-include $(OBJECTS:.o=.d)
