"""What training checks before it starts. None of it needs PyTorch."""

import httpx2
import pytest

import foreseal
from foreseal.protocols.papers.ideas.mdf import base


@pytest.mark.parametrize("rank", [None, "-1"])
def test_several_gpus_need_a_launcher(rank, monkeypatch):
    monkeypatch.delenv("LOCAL_RANK", raising=False)
    if rank:
        monkeypatch.setenv("LOCAL_RANK", rank)
    base.require_one_gpu_each(0)
    base.require_one_gpu_each(1)
    with pytest.raises(
        foreseal.InputError, match=r"(?s)2 GPUs.*VISIBLE_DEVICES.*accelerate launch"
    ):
        base.require_one_gpu_each(2)
    monkeypatch.setenv("LOCAL_RANK", "0")
    base.require_one_gpu_each(2)


def test_a_gated_base_model_is_not_called_absent(monkeypatch):
    from huggingface_hub.errors import GatedRepoError

    def refuse(*_, **__):
        request = httpx2.Request("GET", "http://127.0.0.1/model")
        raise GatedRepoError("No", response=httpx2.Response(403, request=request))

    monkeypatch.setattr(base, "require_extra", lambda: None)
    monkeypatch.setattr("huggingface_hub.snapshot_download", refuse)
    with pytest.raises(foreseal.InputError, match="lab/model is gated"):
        base.fetch_base("lab/model", None)
