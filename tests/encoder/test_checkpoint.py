import shutil
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from transformers import AutoModelForSeq2SeqLM, AutoModelForSequenceClassification

from entail_core import EntailError, load_model
from entail_core.encoder.checkpoint import Checkpoint, _hub_folder
from entail_core.encoder.inference import Embedder, PairClassifier
from entail_core.methods.model import Model
from tests.invented import example_cases
from tests.models import FLAN_T5, edit_config, edit_weights, pickled, tiny_model, tiny_t5, tokenizer_of

PAIRS = [(case.fragment, text) for case in example_cases()[:1] for text in case.paragraphs[:4]]


def scores_of(source):
    return PairClassifier(Checkpoint.find(source), torch.float32).score(PAIRS)


def sharded(folder):
    model = AutoModelForSequenceClassification.from_pretrained(folder)
    model.save_pretrained(folder / "shards", max_shard_size="1MB")
    (folder / "model.safetensors").unlink()
    for file in (folder / "shards").iterdir():
        file.replace(folder / file.name)
    (folder / "shards").rmdir()
    return folder


def in_pickled_shards(folder):
    for shard in sharded(folder).glob("*.safetensors"):
        torch.save(load_file(shard), folder / f"pytorch_{shard.stem}.bin")
        shard.unlink()
    index = folder / "model.safetensors.index.json"
    renamed = index.read_text().replace('"model-', '"pytorch_model-').replace(".safetensors", ".bin")
    (folder / "pytorch_model.bin.index.json").write_text(renamed)
    index.unlink()
    return folder


def in_torchs_old_format(folder):
    file = pickled(folder) / "pytorch_model.bin"
    torch.save(torch.load(file), file, _use_new_zipfile_serialization=False)


@pytest.mark.parametrize("kind", ["bert", "distilbert"])
@pytest.mark.parametrize("store", [pickled, in_torchs_old_format, sharded, in_pickled_shards])
def test_weights_score_the_same_however_they_are_stored(tmp_path, kind, store):
    expected = scores_of(tiny_model(tmp_path / "plain", kind))
    store(shutil.copytree(tmp_path / "plain", tmp_path / "stored"))
    load_model(tmp_path / "stored").save(tmp_path / "saved")
    (copy,) = (tmp_path / "saved").glob("encoder-*")
    assert scores_of(copy) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("architecture", ["T5ForConditionalGeneration", "T5WithLMHeadModel"])
def test_monot5_loads_as_it_is_published(tmp_path, architecture):
    model = AutoModelForSeq2SeqLM.from_pretrained(tiny_t5(tmp_path))
    edit_config(tmp_path, architectures=[architecture])
    tokenizer = tokenizer_of(FLAN_T5)
    true, false = tokenizer.convert_tokens_to_ids(["▁true", "▁false"])
    expected = []
    for fragment, text in PAIRS:
        prompt = tokenizer(f"Query: {fragment} Document: {text} Relevant:", return_tensors="pt")
        logits = model(**prompt, decoder_input_ids=torch.tensor([[0]])).logits[0, 0].detach()
        expected.append(float(logits[true] - logits[false]))
    assert scores_of(tmp_path) == pytest.approx(expected, abs=1e-4)


def test_a_damaged_spiece_model_is_named(tmp_path):
    (tiny_t5(tmp_path) / "spiece.model").write_bytes(b"cut")
    with pytest.raises(EntailError, match=r"spiece\.model is damaged"):
        scores_of(tmp_path)


class TouchesAFile:
    def __init__(self, file):
        self.file = file

    def __reduce__(self):
        return Path.touch, (self.file,)


@pytest.mark.parametrize("kind", ["bert", "distilbert"])
def test_code_in_pickled_weights_is_not_run(tmp_path, kind):
    file = pickled(tiny_model(tmp_path, kind)) / "pytorch_model.bin"
    torch.save(torch.load(file) | {"extra": TouchesAFile(tmp_path / "ran")}, file)
    with pytest.raises(EntailError, match="holds code"):
        scores_of(tmp_path)
    assert not (tmp_path / "ran").exists()


def test_files_that_a_model_does_not_need_stay_out_of_its_digest_and_its_copies(tmp_path):
    folder = tiny_model(tmp_path / "model")
    before = Checkpoint.find(folder).digest
    for name in ("pytorch_model.bin", "training_args.bin", "modeling.py", "chat_template.jinja"):
        (folder / name).write_text("unused")
    assert Checkpoint.find(folder).digest == before
    load_model(folder).save(tmp_path / "saved")
    assert {file.suffix for file in (tmp_path / "saved").glob("encoder-*/*")} == {".json", ".safetensors"}
    assert Model.load(tmp_path / "saved").fingerprint == load_model(folder).fingerprint


@pytest.mark.parametrize("store", [sharded, in_pickled_shards])
@pytest.mark.parametrize("lost", ["*-00002-of-*", "*.index.json"])
def test_a_model_that_lacks_a_shard_is_refused(tmp_path, store, lost):
    (file,) = store(tiny_model(tmp_path)).glob(lost)
    file.unlink()
    with pytest.raises(EntailError, match=f"is not whole: it lacks {file.name}"):
        Checkpoint.find(tmp_path)


def test_a_model_without_a_head_still_needs_all_its_layers(tmp_path):
    tiny_model(tmp_path, "distilbert", head=False)
    edit_weights(tmp_path, lambda weights: weights.pop("transformer.layer.1.ffn.lin1.weight"))
    with pytest.raises(EntailError, match="do not fit its config"):
        Embedder(Checkpoint.find(tmp_path))


def test_an_adapter_alone_is_refused_with_the_remedy(tmp_path):
    (tmp_path / "adapter_config.json").write_text("{}")
    with pytest.raises(EntailError, match="merge it into its base model"):
        Checkpoint.find(tmp_path)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A stand-in for the hub's client, which copies from `hub/remote` into `hub/cache` and logs what it fetched."""
    remote, cache = tmp_path / "remote", tmp_path / "cache"
    tiny_model(remote)
    cache.mkdir()
    fetched = []

    def download(name, allow_patterns, **options):
        for file in remote.iterdir():
            if any(map(file.match, allow_patterns)) and not (cache / file.name).exists():
                shutil.copy(file, cache)
                fetched.append(file.name)
        return str(cache)

    def cached(name, file, revision):
        return str(cache / file) if (cache / file).exists() else None

    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", cached)
    yield remote, cache, fetched
    _hub_folder.cache_clear()


@pytest.mark.parametrize("store", [sharded, in_pickled_shards])
def test_an_interrupted_download_goes_on(hub, store):
    remote, cache, fetched = hub
    shutil.copytree(store(remote), cache, dirs_exist_ok=True)
    (shard,) = cache.glob("*-00002-of-*")
    shard.unlink()
    assert scores_of("invented/model") == pytest.approx(scores_of(remote))
    assert fetched == [shard.name]


def test_pickled_weights_are_fetched_only_if_there_are_no_others(hub):
    remote, _, fetched = hub
    torch.save(load_file(remote / "model.safetensors"), remote / "pytorch_model.bin")
    Checkpoint.find("invented/both")
    assert "pytorch_model.bin" not in fetched
    for folder in hub[:2]:
        (folder / "model.safetensors").unlink()
    assert scores_of("invented/pickled") == pytest.approx(scores_of(remote))
