import json
import re
from html.parser import HTMLParser

TOOL = "GRAPH_DUMP"
AWKWARD = '</script><!-- "a\\N" &amp; {{data}}'
NAMED = {
    "model": f"nn.Sequential(OrderedDict([({AWKWARD!r}, nn.ReLU())]))",
    "source": "from collections import OrderedDict\nfrom torch import nn\n",
}

GRAPH = """\
weight stem.weight : float32[8,3,2,2]
weight stem.bias : float32[8]
weight blocks.0.conv.weight : float32[8,8,3,3]
weight blocks.1.conv.weight : float32[8,8,3,3]
weight head.weight : float32[5,8]
weight head.bias : float32[5]
%0 = input 0 : float32[2,3,8,8]
stem (Conv2d)  # net.py:23:38
  %3 = conv2d(%0, stem.weight, stem.bias, (2, 2), (0, 0), (1, 1), 1) : float32[2,8,4,4]
blocks (Sequential)  # net.py:23:26
  blocks.0 (Block)
    blocks.0.conv (Conv2d)  # net.py:12:25
      %5 = conv2d(%3, blocks.0.conv.weight, None, (1, 1), (1, 1), (1, 1), 1) : float32[2,8,4,4]
    %6 = add(%5, %3) : float32[2,8,4,4]  # net.py:12:25
    blocks.0.act (ReLU)  # net.py:12:16
      %7 = relu(%6) : float32[2,8,4,4]
  blocks.1 (Block)
    blocks.1.conv (Conv2d)  # net.py:12:25
      %9 = conv2d(%7, blocks.1.conv.weight, None, (1, 1), (1, 1), (1, 1), 1) : float32[2,8,4,4]
    %10 = add(%9, %7) : float32[2,8,4,4]  # net.py:12:25
    blocks.1.act (ReLU)  # net.py:12:16
      %11 = relu(%10) : float32[2,8,4,4]
%12 = mean(%11, (2, 3)) : float32[2,8]  # net.py:23:26
head (Linear)  # net.py:23:16
  %15 = linear(%12, head.weight, head.bias) : float32[2,5]
output 0 = %15 : float32[2,5]

Outputs:
  float32[2,5]
0 errors, 0 unknown values
"""


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.scripts = [], set(), []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        if self.cdata_elem == "script":
            self.scripts.append(data)


def test_text(run):
    assert run() == GRAPH


def test_cache_changes_no_graph(run):
    assert run("--format=json") == run("--format=json", "--cache=false")


def test_json_links_nodes_and_layers(run):
    graph = json.loads(run("--format=json"))
    nodes, layers = graph["nodes"], graph["layers"]
    assert all(source < place for place, node in enumerate(nodes) for source in node["inputs"])
    assert [node["value"] for node in nodes if node["kind"] == "output"] == graph["outputs"] == ["float32[2,5]"]
    last = [node for node in nodes if node["name"] == "conv2d"][-1]
    layer = layers[last["layer"]]
    assert (layer["path"], layer["parameters"], layers[layer["parent"]]["type"]) == ("blocks.1.conv", 576, "Block")
    assert nodes[last["inputs"][1]]["name"] == "blocks.1.conv.weight"


def test_tuples_between_layers_leave_no_nodes(run):
    source = (
        "from torch import nn\nclass Fork(nn.Module):\n    def forward(self, x):\n        return x.sin(), x.cos()\n"
    )
    source += "def f(x):\n    return Fork()(x)[1]\n"
    nodes = json.loads(run("--format=json", model="f", source=source))["nodes"]
    assert [(node["name"], node["inputs"]) for node in nodes] == [
        ("input 0", []),
        ("sin", [0]),
        ("cos", [0]),
        ("output 0", [2]),
    ]


def test_dot_has_a_cluster_for_each_layer_and_an_edge_for_each_value(run):
    text = run("--format=dot")
    assert (text.count("subgraph cluster_"), text.count("{"), text.count("}"), text.count(" -> ")) == (9, 10, 10, 12)
    assert set(re.findall(r"(n\d+) ->", text)) < set(re.findall(r"(n\d+) \[label", text))


def test_dot_escapes_names(run):
    assert r'label="</script><!-- \"a\\N\" &amp;amp; {{data}} (ReLU)"' in run("--format=dot", **NAMED)


def test_page_is_whole_and_holds_names_only_as_data(run):
    page = Page(run("--format=html", **NAMED))
    assert page.tags == Page(run("--format=html")).tags
    assert not page.attributes & {"src", "href"}
    data, code = page.scripts
    assert (json.loads(data)["title"], json.loads(data)["layers"][1]["name"]) == (NAMED["model"], AWKWARD)
    assert "<" not in data
    assert "function layOut" in code


def test_graph_is_printed_despite_an_error(run):
    text = run(model="Net(4)", status=1)
    assert "blocks.0.conv (Conv2d)" in text
    assert "error[channels]" in text


def test_contexts_follow_the_graph(run):
    assert re.search(r"output 0 = .*└─1 \(Block\) +#\d+ +hit ", run("--contexts"), re.DOTALL)


def test_unknown_format(run):
    assert "--format" in run("--format=sarif", status=2)
