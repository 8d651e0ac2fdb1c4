#include "absl/status/statusor.h"
#include "frontend/rules/page/api_page.h"
#include "tools/command.h"

namespace sporeport::tools {
namespace {

absl::StatusOr<Outcome> RunApiTable() { return Outcome{rules::ApiPage()}; }

}  // namespace
}  // namespace sporeport::tools

int main(int argc, char** argv) {
  return sporeport::tools::Main(
      {.name = "api_table",
       .usage = "",
       .purpose = "Prints the page that lists the APIs which have a rule.",
       .example = ">docs/apis.md",
       .flags_file = __FILE__,
       .run = sporeport::tools::RunApiTable},
      argc, argv);
}
