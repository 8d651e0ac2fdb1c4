#include "frontend/rules/page/api_page.h"

#include <map>
#include <set>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "frontend/rules/catalog.h"

namespace sporeport::rules {
namespace {

constexpr size_t kColumns = 120;
constexpr std::string_view kIntroduction = R"(# APIs that have a rule

`convert` has a [rule](rules.md) for each name below. A rule may refuse some arguments: the line is
then reported, or raises when it runs. `Tensor` and `Module` list methods and attributes. A name
also converts under PyTorch's longer paths, such as `torch.nn.modules.conv.Conv2d`. In-place forms
that follow from another rule, such as `add_` from `add`, are left out.

To rewrite this page, run `frontend/rules/update.sh`.
)";

// The catalog gives these to nearly every method, also where PyTorch has none.
bool IsDerived(const Api& api) {
  const std::string_view path = api.name.text();
  if (!api.is_in_place() || !path.ends_with('_')) return false;
  const std::string_view base = path.substr(0, path.size() - 1);
  const Api* plain =
      Catalog::Get().Find(Name(absl::StrCat(base.starts_with("Tensor.") ? "torch." : "", base)));
  return plain != nullptr && plain->rule == api.update;
}

std::string Paragraph(const std::set<std::string_view>& names) {
  std::string text;
  size_t column = 0;
  for (const std::string_view name : names) {
    const std::string word = absl::StrCat("`", name, "`");
    const bool fits = column > 0 && column + 1 + word.size() <= kColumns;
    absl::StrAppend(&text, fits ? " " : "\n", word);
    column = (fits ? column + 1 : 0) + word.size();
  }
  return text;
}

}  // namespace

std::string ApiPage() {
  std::map<std::string_view, std::set<std::string_view>> groups;
  for (const Name name : Catalog::Get().api_names()) {
    const Api& api = Catalog::Get().Named(name);
    const std::string_view path = api.name.text();
    const std::string_view owner = path.substr(0, path.rfind('.'));
    if (owner != path && !IsDerived(api)) groups[owner].emplace(path.substr(owner.size() + 1));
  }
  std::string page(kIntroduction);
  for (const auto& [owner, names] : groups) {
    absl::StrAppend(&page, "\n**", owner, "**:", Paragraph(names), "\n");
  }
  return page;
}

}  // namespace sporeport::rules
