// The reader on files made by hand, good and bad. mindspore_test.py has the real ones.

#include "core/mindir/mindir.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/files.h"
#include "core/mindir/codes.h"
#include "core/mindir/schema.pb.h"
#include "core/mindir/scope_path.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace sporeport::mindir {
namespace {

namespace fs = std::filesystem;
using schema::Attribute;
using ::testing::HasSubstr;

constexpr std::string_view kKey = "0123456789abcdef";
constexpr int kFloat32 = 1;
constexpr int kInt64 = 7;
constexpr int kBool = 9;

schema::Node& AddNode(schema::Graph& graph, std::string_view name, std::string_view op_type,
                      const std::vector<std::string>& inputs = {}) {
  schema::Node& node = *graph.add_nodes();
  node.set_name(name);
  node.add_outputs(name);
  node.set_op_type(op_type);
  node.mutable_inputs()->Assign(inputs.begin(), inputs.end());
  return node;
}

schema::Graph& AddFunction(schema::Model& file, std::string_view name, std::string_view output) {
  schema::Graph& graph = *file.add_functions();
  graph.set_name(name);
  graph.add_outputs()->set_name(output);
  return graph;
}

// main(x) = inner(), where inner() = Add(sum, w) captures sum = Add(x, (7,)).
schema::Model Sample() {
  schema::Model file;
  schema::Primitive& add = *file.add_primitives();
  add.set_name("Add:1");
  add.set_op_type("Add");
  Attribute& setting = *add.add_attributes();
  setting.set_name("setting");
  setting.set_kind(kInt64);
  setting.set_i(3);

  schema::Graph& main = *file.mutable_graph();
  main.set_name("main");
  main.add_inputs()->set_name("main:x");
  schema::Tensor& type = *main.mutable_inputs(0)->add_tensors();
  type.set_dtype(kFloat32);
  type.add_dims(-1);
  schema::Tensor& weight = *main.add_weights();
  weight.set_name("main:w");
  weight.set_dtype(kFloat32);
  weight.add_dims(2);
  weight.set_raw_data("WEIGHTS!");
  Attribute& tuple = *AddNode(main, "seven", "Constant").add_attributes();
  tuple.set_kind(Attribute::TUPLE);
  tuple.add_items()->set_kind(kInt64);
  tuple.mutable_items(0)->add_ints(7);
  AddNode(main, "sum", "REF::Add:1", {"main:x", "seven"}).set_scope_path("Default/a-B/Add-op0");
  AddNode(main, "result", "REF::inner");
  main.add_outputs()->set_name("result");
  AddNode(AddFunction(file, "inner", "inner:sum"), "inner:sum", "REF::Add:1", {"sum", "main:w"});
  return file;
}

schema::Tensor& Weight(schema::Model& file) { return *file.mutable_graph()->mutable_weights(0); }
schema::Node& Node(schema::Model& file, int index) {
  return *file.mutable_graph()->mutable_nodes(index);
}

std::string_view WeightBytes(const Model& model) {
  const ir::Program& program = model.program;
  const ir::NodeId weight = program.graph(program.entry()).weights.at(0);
  return program.literals().AsTensor(program.node(weight).literal)->bytes;
}

class MindirTest : public testing::Test {
 protected:
  MindirTest() {
    fs::remove_all(root_);
    fs::create_directories(root_ / "model");
  }

  std::string Path(std::string_view name) const { return root_ / "model" / name; }
  std::string Save(std::string_view name, std::string_view bytes) const {
    fs::remove(Path(name));
    std::ofstream(Path(name), std::ios::binary) << bytes;
    return Path(name);
  }
  std::string Contents(std::string_view name) const {
    return ReadFile(Path(name), 1 << 26).value();
  }
  absl::StatusOr<Model> Load(const schema::Model& file) const {
    return Read(Save("in.mindir", file.SerializeAsString()));
  }
  absl::StatusOr<Model> LoadSplit(std::string_view location, int64_t offset = 64) const {
    schema::Model file = Sample();
    Weight(file).clear_raw_data();
    auto& place = *Weight(file).mutable_external_data();
    place.set_location(location);
    place.set_offset(offset);
    place.set_length(8);
    return Load(file);
  }

  fs::path root_ = fs::path(testing::TempDir()) / "mindir_test";
};

TEST_F(MindirTest, ReadsNamesTypesAndClosures) {
  const Model model = Load(Sample()).value();
  const ir::Program& program = model.program;
  const ir::FuncGraph& main = program.graph(program.entry());
  EXPECT_EQ(program.node(main.parameters[0]).origin.name, "x");
  EXPECT_EQ(program.literals().ToString(program.node(main.parameters[0]).literal), "float32[-1]");
  EXPECT_EQ(WeightBytes(model), "WEIGHTS!");
  const ir::Origin& origin = program.node(main.calls[0]).origin;
  EXPECT_EQ(program.ScopePath(origin.scope), "a");
  EXPECT_EQ(ScopePathOf(program, origin), "Default/a-B/Add-op0");
  EXPECT_EQ(program.graph(program.CalledGraph(main.output)).enclosing, program.entry());
}

TEST_F(MindirTest, AnIndirectCallHasThePathOfItsCallee) {
  schema::Model file = Sample();
  Node(file, 2).set_op_type("REF::sum");
  Node(file, 2).set_scope_path("0");
  const ir::Program program = Load(file).value().program;
  const ir::NodeId call = program.graph(program.entry()).output;
  EXPECT_EQ(ScopePathOf(program, program.node(call).origin), "Default/a-B/Add-op0");
}

TEST_F(MindirTest, WeightsAreViewsOfTheFile) {
  schema::Model file = Sample();
  Weight(file).set_dims(0, 4096);
  Weight(file).set_raw_data(std::string(size_t{4} * 4096, 'a'));
  const Model model = Load(file).value();
  const auto offset = static_cast<std::streamoff>(Contents("in.mindir").find("aaaa"));
  std::fstream(Path("in.mindir"), std::ios::in | std::ios::out).seekp(offset) << 'b';
  EXPECT_EQ(WeightBytes(model).substr(0, 2), "ba");
}

TEST_F(MindirTest, LegacyAttributesBecomeArguments) {
  schema::Model file = Sample();
  schema::Node& node = Node(file, 1);
  const auto add = [&](std::string_view name, int kind, std::string_view structure) -> Attribute& {
    Attribute& attribute = *node.add_attributes();
    attribute.set_name(name);
    attribute.set_kind(kind);
    attribute.set_structure(structure);
    return attribute;
  };
  node.set_op_type("AvgPool");
  node.mutable_inputs()->RemoveLast();
  for (const std::string_view name : {"kernel_size", "strides"}) {
    Attribute& window = add(name, kInt64, "scalar:Tuple[value1,value2,value3,value4,],");
    for (const size_t size : {size_t{1}, size_t{1}, size_t{2}, name.size()})
      window.add_ints(static_cast<int64_t>(size));
  }
  EXPECT_THAT(Load(file).status().message(), HasSubstr("no valid attribute 'pad_mode'"));
  add("pad_mode", Attribute::STRING, "scalar:value0").set_s("VALID");
  add("other", kBool, "scalar:value0").set_i(1);
  schema::Tensor& type = *add("", 0, "shape:Tuple[shape1,UMonadType,],").add_tensors();
  type.set_dtype(kInt64);
  type.add_dims(5);

  const Model model = Load(file).value();
  const ir::Program& program = model.program;
  const ir::NodeId call = program.graph(program.entry()).calls[0];
  std::vector<std::string> settings;
  for (const ir::NodeId argument : program.arguments(call).subspan(1)) {
    settings.push_back(program.literals().ToString(program.node(argument).literal));
  }
  EXPECT_THAT(settings, testing::ElementsAre("(2, 11)", "(2, 7)", "2", "0"));
  EXPECT_EQ(program.CalledPrimitive(call)->attributes.size(), 1);
  EXPECT_EQ(program.literals().ToString(model.stored_types[ir::Index(call)]), "(int64[5], U)");
}

TEST_F(MindirTest, UnknownFieldsAndOutputNamesSurvive) {
  schema::Model file = Sample();
  Attribute& functor = *file.mutable_primitives(0)->add_attributes();
  functor.set_kind(38);
  const auto places = [](schema::Model& model) {
    Attribute& constant = *Node(model, 0).mutable_attributes(0);
    schema::Port& input = *model.mutable_graph()->mutable_inputs(0);
    schema::Primitive& primitive = *model.mutable_primitives(0);
    return std::vector{model.mutable_unknown_fields(),
                       model.mutable_graph()->mutable_unknown_fields(),
                       model.mutable_functions(0)->mutable_unknown_fields(),
                       input.mutable_unknown_fields(),
                       input.mutable_tensors(0)->mutable_unknown_fields(),
                       Weight(model).mutable_unknown_fields(),
                       Node(model, 0).mutable_unknown_fields(),
                       Node(model, 1).mutable_unknown_fields(),
                       constant.mutable_unknown_fields(),
                       constant.mutable_items(0)->mutable_unknown_fields(),
                       primitive.mutable_unknown_fields(),
                       primitive.mutable_attributes(0)->mutable_unknown_fields(),
                       primitive.mutable_attributes(1)->mutable_unknown_fields()};
  };
  // Field 100, a number.
  const auto field = [](char number) { return std::string{'\xA0', '\x06', number}; };
  char count = 0;
  for (std::string* const place : places(file)) *place = field(++count);

  Model model = Load(file).value();
  model.program.graph(model.program.entry()).output_names = {Name("a"), Name("b")};
  ASSERT_TRUE(Write(model, Path("out.mindir")).ok());
  ASSERT_TRUE(file.ParseFromString(Contents("out.mindir")));
  count = 0;
  for (const std::string* const place : places(file)) EXPECT_EQ(*place, field(++count));
  const Model again = Read(Path("out.mindir")).value();
  EXPECT_THAT(again.program.graph(again.program.entry()).output_names,
              testing::ElementsAre("a", "b"));
}

TEST_F(MindirTest, SaysWhatIsInconsistent) {
  using File = schema::Model;
  const auto nest = [](File& file, int depth) {
    Attribute* value = Node(file, 0).mutable_attributes(0);
    for (int level = 0; level < depth; ++level) {
      value->set_kind(Attribute::TUPLE);
      value = value->add_items();
    }
  };
  const auto nest_closures = [](File& file) {
    for (int i = 0; i < 70; ++i) {
      schema::Graph& graph = AddFunction(file, absl::StrCat("g", i), absl::StrCat("n", i));
      AddNode(graph, absl::StrCat("n", i), "REF::Add:1",
              {i > 0 ? absl::StrCat("n", i - 1) : "sum"});
    }
  };
  const std::vector<std::pair<std::function<void(File&)>, std::string>> cases = {
      {[](File& file) { file.Clear(); }, "empty"},
      {[](File& file) { file.clear_graph(); }, "not MindIR"},
      {[](File& file) { file.set_little_endian(false); }, "big-endian"},
      {[](File& file) { file.clear_primitives(); }, "node 'sum': 'Add:1' is not defined"},
      {[](File& file) { file.mutable_graph()->clear_outputs(); }, "no output"},
      {[](File& file) { Node(file, 2).set_outputs(0, "sum"); }, "defined twice"},
      {[](File& file) { Node(file, 1).set_inputs(0, "sum"); }, "a cycle"},
      {[](File& file) { Node(file, 1).set_inputs(0, "result"); }, "a cycle"},
      {[](File& file) { Node(file, 1).set_inputs(0, "inner"); }, "a cycle"},
      {[](File& file) { Node(file, 1).set_inputs(0, "inner:sum"); }, "node of another graph"},
      {[](File& file) { Weight(file).set_dims(0, 3); }, "float32[3] has 8 bytes"},
      {[](File& file) { Weight(file).set_dims(0, (int64_t{1} << 62) + 2); }, "has 8 bytes"},
      {[](File& file) { Weight(file).set_dtype(77); }, "dtype code 77"},
      {[](File& file) { Weight(file).set_compression(2); }, "compressed"},
      {[&](File& file) { nest(file, 40); }, "nest more than 32 deep"},
      {[&](File& file) { nest(file, 200); }, "nested too deeply"},
      {nest_closures, "nested more than 64 deep"},
  };
  for (const auto& [damage, message] : cases) {
    File file = Sample();
    damage(file);
    EXPECT_THAT(Load(file).status().message(), HasSubstr(message));
  }
}

TEST_F(MindirTest, DataStaysInTheModelsFolder) {
  const std::string data = '\1' + std::string(63, '\0') + "EXTERNAL";
  const std::string inside = Save("data", data);
  const std::string outside = Save("../model2", data);
  fs::create_symlink("data", Path("near"));
  fs::create_symlink(outside, Path("far"));
  fs::create_directory_symlink("..", Path("up"));
  EXPECT_EQ(WeightBytes(LoadSplit("data").value()), "EXTERNAL");
  EXPECT_EQ(WeightBytes(LoadSplit("near").value()), "EXTERNAL");
  for (const std::string& location : std::vector<std::string>{
           "../model2", "a/../../absent", outside, inside, "far", "up/model2"}) {
    EXPECT_THAT(LoadSplit(location).status().message(), HasSubstr("leaves the model's folder"));
  }
  for (const int64_t offset : {int64_t{-1}, int64_t{0}, int64_t{65}, INT64_MAX}) {
    EXPECT_THAT(LoadSplit("data", offset).status().message(), HasSubstr("no room for 8"));
  }
  EXPECT_THAT(LoadSplit("absent").status().message(), HasSubstr("No such file"));
  EXPECT_THAT(LoadSplit(".").status().message(), HasSubstr("not a regular file"));
}

TEST_F(MindirTest, ReadsDataBeyondFourGibibytes) {
  constexpr int64_t kOffset = int64_t{5} << 30;  // The file has a hole, which takes no space.
  (std::ofstream(Path("data"), std::ios::binary) << '\1').seekp(kOffset) << "FAR AWAY";
  EXPECT_EQ(WeightBytes(LoadSplit("data", kOffset).value()), "FAR AWAY");
}

TEST_F(MindirTest, AFailedWriteChangesNothing) {
  const Model model = Load(Sample()).value();
  Save("out.mindir", "old");
  fs::create_directory_symlink("..", Path("out_variables"));
  EXPECT_THAT(Write(model, Path("out.mindir"), {.split_above = 0}).message(), HasSubstr("a link"));
  EXPECT_EQ(Contents("out.mindir"), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(Path("")), {}), 3);
}

TEST_F(MindirTest, AnEncryptedModelStaysEncrypted) {
  schema::Model file = Sample();
  std::string weights;
  while (weights.size() < 5'000'000) weights += "WEIGHTS!";  // More than one block.
  Weight(file).set_dims(0, std::ssize(weights) / 4);
  Weight(file).set_raw_data(weights);
  Model model = Load(file).value();
  for (const Cipher cipher : {Cipher::kAesGcm, Cipher::kAesCbc}) {
    model.cipher = cipher;
    const std::string path = Path("out.mindir");
    EXPECT_THAT(Write(model, Path("clear.mindir")).message(), HasSubstr("not asked for"));
    EXPECT_FALSE(fs::exists(Path("clear.mindir")));
    ASSERT_TRUE(Write(model, path, {.key = kKey, .split_above = 0}).ok());
    EXPECT_EQ(Contents("out.mindir").find("main"), std::string::npos);
    EXPECT_EQ(Contents("out_variables/data_0").find("WEIGHTS!"), std::string::npos);
    EXPECT_THAT(Read(path).status().message(), HasSubstr("no key is given"));
    EXPECT_FALSE(Read(path, "fedcba9876543210").ok());
    const Model again = Read(path, kKey).value();
    EXPECT_EQ(again.cipher, cipher);
    EXPECT_TRUE(WeightBytes(again) == weights);
  }
}

TEST_F(MindirTest, LoadsAKey) {
  EXPECT_EQ(LoadKey("", "").value(), "");
  EXPECT_EQ(LoadKey(Save("key", absl::StrCat(kKey, "\r\n")), "").value(), kKey);
  EXPECT_EQ(LoadKey(Save("key", "0123456789abcde\n"), "").value(), "0123456789abcde\n");
  EXPECT_THAT(LoadKey(Save("key", "short"), "").status().message(), HasSubstr("has 5"));
  EXPECT_THAT(LoadKey("", "MINDIR_TEST_KEY").status().message(), HasSubstr("not set"));
  setenv("MINDIR_TEST_KEY", std::string(kKey).c_str(), 1);
  EXPECT_EQ(LoadKey("", "MINDIR_TEST_KEY").value(), kKey);
  EXPECT_FALSE(LoadKey(Path("key"), "MINDIR_TEST_KEY").ok());
}

TEST_F(MindirTest, EveryTruncationIsAnError) {
  Model model = Load(Sample()).value();
  model.cipher = Cipher::kAesGcm;
  ASSERT_TRUE(Write(model, Path("secret.mindir"), {.key = kKey}).ok());
  for (const std::string& bytes : {Contents("in.mindir"), Contents("secret.mindir")}) {
    for (size_t size = 0; size < bytes.size(); ++size) {
      EXPECT_FALSE(Read(Save("cut.mindir", bytes.substr(0, size)), kKey).ok()) << size;
    }
  }
}

TEST_F(MindirTest, AMutantIsRefusedOrCanBeWrittenAndReadAgain) {
  const std::string original = Sample().SerializeAsString();
  std::mt19937 random(1);
  int accepted = 0;
  for (int round = 0; round < 5000; ++round) {
    std::string bytes = original;
    for (auto edits = 1 + random() % 2; edits > 0; --edits) {
      const char other =
          random() % 2 == 0 ? static_cast<char>(random()) : bytes[random() % bytes.size()];
      bytes[random() % bytes.size()] = other;
    }
    const absl::StatusOr<Model> model = Read(Save("mutant.mindir", bytes));
    if (!model.ok()) continue;
    ++accepted;
    const absl::Status written = Write(*model, Path("out.mindir"), {.types = model->stored_types});
    if (written.ok()) {
      EXPECT_EQ(Read(Path("out.mindir")).status(), absl::OkStatus()) << round;
    } else {
      EXPECT_THAT(written.message(), HasSubstr("has no type")) << round;
    }
  }
  EXPECT_GT(accepted, 50);
}

TEST(Codes, ModesAndDtypesHaveTwoSpellings) {
  ir::LiteralTable literals;
  EXPECT_EQ(AsPadMode(literals, literals.String(Name("SAME"))), PadMode::kSame);
  EXPECT_EQ(AsPadMode(literals, literals.Int(2)), PadMode::kValid);
  EXPECT_EQ(AsPadMode(literals, literals.None()), std::nullopt);
  EXPECT_EQ(AsDTypeSetting(literals, literals.Int(42)), DType::kFloat16);
  EXPECT_EQ(AsDTypeSetting(literals, literals.Dtype(DType::kInt8)), DType::kInt8);
  EXPECT_EQ(AsDTypeSetting(literals, literals.Int(1)), std::nullopt);
}

}  // namespace
}  // namespace sporeport::mindir
