"""What ms_compat says on other versions of MindSpore."""

import importlib
import sys

import mindspore as ms
import ms_compat
import pytest


@pytest.fixture
def import_on(monkeypatch):
    """Imports a second copy of the package, under another version number."""

    def imported(version):
        monkeypatch.setattr(ms, "__version__", version)
        for name in [name for name in sys.modules if name.partition(".")[0] == "ms_compat"]:
            monkeypatch.delitem(sys.modules, name)
        return importlib.import_module("ms_compat")

    return imported


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("version", ["2.10.0", "2.10.1rc1"])
def test_the_tested_release_is_quiet(import_on, version):
    assert import_on(version) is not ms_compat


@pytest.mark.parametrize("version", ["2.9.0", "2.11.0", "3.0.0.dev1"])
def test_another_release_warns_once(import_on, version):
    with pytest.warns(UserWarning, match=version) as caught:
        import_on(version)
    assert len(caught) == 1


@pytest.mark.parametrize("version", ["2.8.0", "2.7.1.post1", "1.10.1"])
def test_an_old_release_is_refused_before_anything_else_fails(import_on, monkeypatch, version):
    monkeypatch.delattr(ms.dataset, "dataloader")
    with pytest.raises(ImportError, match=f"this is {version}"):
        import_on(version)


@pytest.mark.filterwarnings("ignore")
def test_2_9_searches_from_the_left_only(import_on):
    old, edges = import_on("2.9.0"), ms.Tensor([1.0, 2.0])
    assert old.searchsorted(edges, edges).tolist() == [0, 1]
    with pytest.raises(NotImplementedError, match="MindSpore 2.10"):
        old.bucketize(edges, edges, right=True)
