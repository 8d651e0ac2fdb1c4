// Runs the files in language/ and uncertain/, whose calls of the module `checks` are the test.

#include <filesystem>
#include <string>
#include <vector>

#include "frontend/interpret/importer.h"
#include "frontend/interpret/library/library.h"
#include "frontend/interpret/state.h"
#include "frontend/interpret/torch/torch.h"
#include "gtest/gtest.h"

namespace sporeport::interpret {
namespace {

std::string Where(Machine& machine) {
  const Site site = machine.state().CurrentSite();
  return std::string(site.unit->file->tree.text(site.node));
}

Ref Same(Machine& machine, const Args& args) {
  const Ref actual = machine.Repr(args[0]);
  const Ref expected = machine.Repr(args[1]);
  EXPECT_TRUE(actual.is_str() && actual == expected)
      << Where(machine) << "\ngave " << (actual.is_str() ? actual.text() : "an unknown");
  return Ref::None();
}

Ref Vague(Machine& machine, const Args& args) {
  EXPECT_TRUE(args[0].is_vague()) << Where(machine);
  return Ref::None();
}

Ref Raises(Machine& machine, const Args& args) {
  machine.Call(args[1], {});
  EXPECT_FALSE(machine.Catch(AsClass(args[0])).is_absent()) << Where(machine);
  return Ref::None();
}

std::vector<std::string> Files() {
  std::vector<std::string> files;
  for (const std::string folder : {"language", "uncertain"}) {
    for (const auto& entry :
         std::filesystem::directory_iterator("frontend/interpret/tests/" + folder)) {
      if (entry.path().stem() != "checks") files.push_back(entry.path());
    }
  }
  return files;
}

class LanguageTest : public testing::TestWithParam<std::string> {};

TEST_P(LanguageTest, PassesItsChecks) {
  analysis::ValueTable values;
  Machine machine(std::make_unique<State>(values, 1'000'000));
  library::InstallLibrary(machine);
  machine.state().framework = InstallFramework(machine);
  machine.AddModule("checks", [](Machine& m, Object* module) {
    m.Define(module, {{"same", Same}, {"vague", Vague}, {"raises", Raises}});
    m.Define(module, "anything", Ref::Unknown());
  });
  ASSERT_TRUE(machine.state().importer->RunMain(GetParam(), {}).ok());
  EXPECT_FALSE(machine.state().is_halted);
  for (const Diagnostic& error : machine.state().diagnostics) {
    ADD_FAILURE() << error.span.line << "\n" << error.message;
  }
}

INSTANTIATE_TEST_SUITE_P(Files, LanguageTest, testing::ValuesIn(Files()), [](const auto& file) {
  return std::filesystem::path(file.param).stem().string();
});

}  // namespace
}  // namespace sporeport::interpret
