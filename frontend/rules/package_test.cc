#include "frontend/rules/package.h"

#include "core/parallel.h"
#include "frontend/rules/catalog.h"
#include "frontend/rules/syntax.h"
#include "gtest/gtest.h"

namespace sporeport::rules {
namespace {

using python::Target;

TEST(PackageTest, ResolvesEveryNameAsAProjectDoes) {
  const auto project = ParseAllRuleFiles().value();
  const Package package;
  const Target top = {.type = Target::Type::kModule, .path = Name("ms_compat")};
  for (python::FileId file = 0; file < project->size(); ++file) {
    const python::Tree& tree = project->file(file).tree;
    for (python::NodeId node = 0; node < tree.size(); ++node) {
      ASSERT_EQ(package.Resolve(file, node), project->Resolve(file, node)) << tree.text(node);
      ASSERT_EQ(package.Member(top, tree[node].name), project->Member(top, tree[node].name))
          << tree[node].name.text();
    }
  }
}

TEST(CatalogTest, ThreadsThatRaceSeeCompleteDefinitions) {
  const Catalog& catalog = Catalog::Get();
  ParallelFor(8, 8, [&](size_t) {
    for (const Name name : catalog.api_names()) {
      const Definition* rule = catalog.Named(name).rule;
      if (rule != nullptr) {
        EXPECT_EQ(&catalog.definition(rule->index), rule);
      }
    }
    const Definition& linear = *catalog.Find(Name("torch.nn.Linear"))->rule;
    EXPECT_TRUE(linear.is_layer);
    EXPECT_TRUE(linear.DerivesFrom(*catalog.Find(Name("torch.nn.Module"))->rule));
    EXPECT_EQ(linear.ParameterIndex(Name("out_features")), 1);
  });
}

}  // namespace
}  // namespace sporeport::rules
