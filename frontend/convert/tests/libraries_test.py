"""Libraries that need PyTorch: included, reported, and in lists of requirements."""

import json
from pathlib import Path

import pytest

from frontend.convert.tests.support import MODEL, NEEDS_COMPAT, contents, convert, python, write

SITE = "env/lib/python3.11/site-packages"
USER = "import shapes\n"


def install(site=SITE):
    metadata = "Name: Shapes-Kit\nVersion: 1.5\nRequires-Dist: torch>=2\nRequires-Dist: pyyaml>=5\n"
    files = {
        "shapes/__init__.py": "from .ops import trace\n",
        "shapes/ops.py": NEEDS_COMPAT,
        "shapes/data/table.csv": "1,2",
        "shapes_kit-1.5.dist-info/METADATA": metadata + 'Requires-Dist: pytest; extra == "test"\n\nName: other\n',
        "shapes_kit-1.5.dist-info/RECORD": "shapes/__init__.py,,\n",
        "shapes_kit-1.5.dist-info/licenses/third/NOTICE": "terms",
        "other-1.dist-info/RECORD": "other/shapes/__init__.py,,\n",
        "other-1.dist-info/LICENSE": "not its terms",
    }
    write({f"{site}/{name}": text for name, text in files.items()})


def test_an_included_package_runs_from_a_sub_folder():
    install()
    script = "import torch\nfrom shapes.ops import trace\nprint(trace(torch.arange(4.0).view(2, 2)).item())\n"
    write({"in/scripts/run.py": script, "in/requirements.txt": "shapes_kit==1.5  # ours\ntqdm\n", "in/data/x": ""})
    text = convert("--in_file=in", "--include_package=shapes", "--exclude=data", env={"VIRTUAL_ENV": "env"})
    assert f"shapes 1.5 from {Path(SITE).resolve()}/shapes" in text
    output = contents("output")
    assert [name for name in output if "LICENSE" in name] == ["shapes/LICENSES/third/NOTICE"]
    assert output["shapes/data/table.csv"] == b"1,2"
    assert output["requirements.txt"] == b"mindspore==2.10.*  # ours\nnumpy<2\npyyaml>=5\ntqdm\n"
    assert python("output/scripts/run.py") == "3.0\n"
    convert("--in_file=output", "--output=again")
    assert contents("again") == output
    convert("--in_file=in")
    assert not [name for name in contents("output") if "shapes" in name]


@pytest.mark.parametrize(
    ("site", "asked", "env"),
    [
        (SITE, "shapes", {"CONDA_PREFIX": "env"}),
        (SITE, "shapes", {"PATH": "nowhere:env/bin"}),
        (SITE, f"{SITE}/shapes/,shapes", {"PYTHONPATH": SITE}),
        ("in/.venv/lib/python3.9/site-packages", "shapes", {}),
        ("home/.local/lib/python3.12/site-packages", "shapes", {"HOME": "home"}),
        ("checkout", "shapes", {"VIRTUAL_ENV": "env"}),
    ],
)
def test_finds_a_package(site, asked, env, tmp_path):
    install(site)
    write({"in/run.py": USER, "in/.venv/pyvenv.cfg": "", "env/bin/python3": ""})
    write({f"{SITE}/editable.pth": f"import os\n{tmp_path}/checkout\n"})
    result = json.loads(convert("--in_file=in", f"--include_package={asked}", "--format=json", env=env))
    assert result["packages"] == [{"name": "shapes", "version": "1.5", "source": str(Path(site, "shapes").resolve())}]


def test_includes_a_checkout_and_a_module_with_a_single_file():
    write({"run.py": USER, "kit/src/shapes/__init__.py": MODEL, "kit/COPYING": "terms", "loose/net.py": MODEL})
    text = convert("--in_file=run.py", "--include_package=kit/src/shapes", "--include_package", "loose/net.py")
    assert "net.py came with no licence file" in text
    output = contents("output")
    assert output["shapes/LICENSES/COPYING"] == b"terms"
    assert b"construct" in output["shapes/__init__.py"] and b"construct" in output["net.py"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--include_package=absent", "site-packages. Activate its environment"),
        ("--include_package=./env", "neither a folder with an __init__.py"),
        ("--include_package=torch", "only a library that is written with PyTorch"),
        ("--include_package=lib/run", "already has its own run"),
        ("--include_package=lib/my-kit", "not a name that can be imported"),
        (f"--include_package=shapes --output={SITE}", "overlaps"),
        (f"--include_package=shapes --output={SITE}/shapes/out", "overlaps"),
        ("--include_package=shapes --diff", "--diff does not go with"),
    ],
)
def test_refuses_a_package(flags, message):
    install()
    write({"in/run.py": USER, "lib/run/__init__.py": "", "lib/my-kit/__init__.py": ""})
    before = contents(".")
    assert message in convert("--in_file=in", *flags.split(), status=2, env={"VIRTUAL_ENV": "env"})
    assert contents(".") == before


def test_a_library_is_told_once_and_its_uses_raise():
    layers = "import torch\nfrom timm.layers import DropPath, register\n\n@register\ndef make():\n    pass\n"
    module = "import pytorch_lightning as pl\nfrom layers import DropPath\n\nclass Net(pl.LightningModule):\n    pass\n"
    run = "import net\nfor use in net.Net, net.DropPath:\n    try:\n        use()\n"
    run += "    except NotImplementedError as error:\n        print(str(error).split()[0])\n"
    write({"in/layers.py": layers, "in/net.py": module, "in/no_torch.py": "import timm\n", "in/run.py": run})
    text = convert("--in_file=in", status=1)
    assert text.count("--include_package=timm") == 1 and "timm: in layers.py and 1 more file" in text
    assert text.count("pytorch_lightning") == 1
    assert "[UnConvert] 'timm' didn't convert. See the report of layers.py" in (
        Path("output/report_of_no_torch.txt").read_text()
    )
    assert python("output/run.py") == "pytorch_lightning.LightningModule\ntimm.layers.DropPath\n"


def test_what_works_without_torch_stays_imported():
    write({"in/run.py": "import torch\nfrom transformers import AutoTokenizer\n"})
    result = json.loads(convert("--in_file=in", "--format=json", status=1))
    assert [(library["name"], library["files"]) for library in result["dependencies"]] == [("transformers", ["run.py"])]
    assert "\nfrom transformers import AutoTokenizer\n" in Path("output/run.py").read_text()


def test_own_and_optional_libraries_leave_the_run_clean():
    optional = "try:\n    import apex\nexcept ImportError:\n    "
    write({"in/run.py": "import torch_utils\n" + optional + "apex = None\n", "in/torch_utils.py": ""})
    assert "apex needs PyTorch" in convert("--in_file=in")
    write({"in/run.py": optional + "raise SystemExit('install apex')\n"})
    assert "--include_package=apex" in convert("--in_file=in", status=1)


def test_torchvision_with_no_rule_names_the_flag_once():
    install()
    write(
        {f"{SITE}/shapes/nets.py": "from torchvision import models\ndef f():\n    models.vgg11(), models.alexnet()\n"}
    )
    write({"in/run.py": "import shapes, torchvision\ntorchvision.models.resnet18()\n"})
    text = convert("--in_file=in", "--include_package=shapes", status=1, env={"VIRTUAL_ENV": "env"})
    assert text.count("--include_package=shapes,torchvision") == 1
    assert "--include_package=shapes,torchvision" in Path("output/report_of_run.txt").read_text()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("# deps\ntorch==2.1.0+cu118  # why\ntqdm", "# deps\nmindspore==2.10.*  # why\nnumpy<2\ntqdm"),
        ("\ufeffTorch\r\ntorchaudio # sound\r\n", "\ufeffmindspore==2.10.*\r\nnumpy<2\r\n# sound\r\n"),
        ("torchvision>=0.1\ntorchfile", "mindspore==2.10.*\nnumpy<2\npillow\ntorchfile"),
        ("torchvision\nPillow\ntorch", "Pillow\nmindspore==2.10.*\nnumpy<2"),
        (
            "torch<2; os_name=='nt'\ntorch ; os_name!='nt'\nnumpy\n",
            "mindspore==2.10.*; os_name=='nt'\nmindspore==2.10.* ; os_name!='nt'\nnumpy<2\n",
        ),
        ("numpy>=1.20 # old\ntorch[a] \\\n >=2\n", "numpy>=1.20,<2 # old\nmindspore==2.10.*\n"),
        ("numpy==1.24.1\ntorch @ file:///t.whl\n", "numpy==1.24.1\nmindspore==2.10.*\n"),
        ("numpy>=2.1,<3\n./wheels/torch-2.1-py3-none-any.whl\n", "numpy<2\nmindspore==2.10.*\n"),
        ("numpy<2.0.0\nmindspore\n-e git+file:///t#egg=torch\n", "numpy<2.0.0\nmindspore\n"),
        ("-f file:///pytorch/whl/cu121\n-i file:///ours\n-r torch.txt\n", "-i file:///ours\n-r torch.txt\n"),
        ("numpy>=2\n# torch\n", "numpy>=2\n# torch\n"),
    ],
)
def test_requirements(before, after):
    names = {"requirements-dev.txt": "utf-8", "requirements/base.txt": "utf-8"}
    if before.startswith("\ufeff"):
        names["requirements.txt"] = "utf-16-le"
    write({f"in/{name}": before.encode(encoding) for name, encoding in names.items()} | {"in/notes.txt": before})
    assert ("Took PyTorch out of requirements-dev.txt" in convert("--in_file=in")) == (before != after)
    output = contents("output")
    assert {output[name].decode(encoding) for name, encoding in names.items()} == {after}
    assert output["notes.txt"].decode() == before
    assert ("report_of_requirements-dev.txt.txt" in output) == (before != after)
    convert("--in_file=output", "--output=again")
    assert contents("again") == output


def test_an_included_package_does_not_bring_in_numpy_2():
    install()
    write({f"{SITE}/shapes_kit-1.5.dist-info/METADATA": "Name: shapes\nRequires-Dist: numpy>=1.2\n"})
    write({"requirements.txt": "shapes\ntorch\n"})
    convert("--in_file=requirements.txt", f"--include_package={SITE}/shapes")
    assert Path("output/requirements.txt").read_text() == "numpy>=1.2,<2\nmindspore==2.10.*\n"


def test_locked_requirements_need_locking_again():
    kept = "tqdm==4 \\\n    --hash=sha256:b\n"
    write({"requirements.txt": "torch==2 \\\n    --hash=sha256:a\n" + kept})
    assert "Lock the list again" in convert("--in_file=requirements.txt", status=1)
    assert Path("output/requirements.txt").read_text() == "mindspore==2.10.*\nnumpy<2\n" + kept
