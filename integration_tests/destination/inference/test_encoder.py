import os
import shutil
import socket
import subprocess
import sys

import numpy as np
import pytest

from destination_warehouse.inference import export
from destination_warehouse.inference.encoder import DEFAULT_MODEL, ModelUnavailable, load_encoder
from destination_warehouse.inference.model_cache import GRAPH_FILE, ensure_export, export_folder
from destination_warehouse.inference.original import load_original
from destination_warehouse.inference.probes import LEAST_COSINE
from destination_warehouse.inference.torch_backend import FixedShapeBackend

E5 = "intfloat/e5-small-v2"
TEXTS = [
    "ok",
    "Can we move the dentist to Thursday afternoon?",
    "Your refund of €84.20 for booking XK-2291 has been sent to your card ending 0042.",
    "The radio drops samples above 50 MS/s, and only when both channels stream at once. " * 4,
    "Minutes: the committee approved the new bylaws, deferred the audit and elected a treasurer.",
    "Thanks for the photos of the garden; the tomatoes look far better than ours did this year.",
]


@pytest.fixture(autouse=True)
def on_the_cpu(monkeypatch):
    monkeypatch.setenv("GMAIL_WAREHOUSE_DEVICE", "cpu")


@pytest.fixture(scope="module")
def original():
    return load_original(DEFAULT_MODEL)


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GMAIL_WAREHOUSE_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def tiny_model(tmp_path, original, own_cache):
    """The folder of an untrained model that exports in a moment."""
    import transformers

    config = transformers.BertConfig(
        hidden_size=16, num_hidden_layers=1, num_attention_heads=2, intermediate_size=32
    )
    transformers.set_seed(0)
    transformers.BertModel(config).save_pretrained(tmp_path / "tiny")
    original.tokenizer.save_pretrained(tmp_path / "tiny")
    return str(tmp_path / "tiny")


def export_here(model_name):
    """As on first use, but without a new process, whose imports take most of the time."""
    export_folder(model_name).mkdir(parents=True)
    export.export(model_name, export_folder(model_name))
    return load_encoder(model_name)


def cosines(vectors, expected):
    return (vectors * expected).sum(axis=1)


def test_int8_vectors_agree_with_the_original(original):
    encoder = load_encoder()
    vectors = encoder.encode_passages(TEXTS)
    assert encoder.card.runtime == "int8"
    assert vectors.dtype == np.float32
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    assert cosines(vectors, original.encode(TEXTS)).mean() >= 0.99


def test_a_vector_does_not_depend_on_its_batch():
    encoder = load_encoder()
    alone = np.vstack([encoder.encode_passages([text]) for text in TEXTS])
    assert np.array_equal(encoder.encode_passages(TEXTS[::-1])[::-1], alone)


def test_fixed_shapes_agree_with_the_original_whatever_the_batch(original):
    backend = FixedShapeBackend(original, load_encoder().tokenizer, tokens_per_run=64)
    vectors = backend(TEXTS, "")
    assert cosines(vectors, original.encode(TEXTS)).min() > 0.9999
    assert np.allclose(backend(TEXTS[::-1], "")[::-1], vectors, atol=1e-6)


def test_e5_gets_its_query_and_passage_prefixes():
    encoder, published = load_encoder(E5), load_original(E5)
    as_queries, as_passages, bare = (
        published.encode([prefix + text for text in TEXTS]) for prefix in ("query: ", "passage: ", "")
    )
    queries, passages = encoder.encode_queries(TEXTS), encoder.encode_passages(TEXTS)
    assert cosines(queries, as_queries).mean() > max(LEAST_COSINE, cosines(queries, bare).mean())
    assert cosines(passages, as_passages).mean() > max(LEAST_COSINE, cosines(passages, bare).mean())
    assert encoder.fingerprint != load_encoder().fingerprint


def test_a_query_needs_no_torch_no_database_and_no_network():
    ensure_export(DEFAULT_MODEL)
    script = (
        "import sys; from destination_warehouse.inference.encoder import load_encoder;"
        "print(load_encoder(for_queries=True).encode_queries(['lunch']).shape,"
        "{'torch', 'transformers', 'huggingface_hub', 'duckdb', 'pyarrow', 'onnx'} & set(sys.modules))"
    )
    output = subprocess.check_output(
        [sys.executable, "-c", script], env={**os.environ, "HF_HUB_OFFLINE": "1"}
    )
    assert output.decode().strip() == "(1, 384) set()"


def test_a_device_that_is_not_there_leaves_the_work_to_the_cpu(monkeypatch, caplog):
    monkeypatch.setenv("GMAIL_WAREHOUSE_DEVICE", "cuda:99")
    assert load_encoder().device == "cpu"
    assert "cuda:99" in caplog.text


@pytest.mark.parametrize(("least_cosine", "runtime"), [(0.9999999, "float32"), (1.1, "torch")])
def test_a_form_that_fails_the_check_is_passed_over(tiny_model, monkeypatch, least_cosine, runtime):
    checks = iter([0.5, 1.0])
    monkeypatch.setattr(export, "mean_cosine", lambda vectors, expected: next(checks))
    monkeypatch.setattr(export, "LEAST_COSINE", least_cosine)
    encoder = export_here(tiny_model)
    expected = load_original(tiny_model).encode(TEXTS, normalize_embeddings=True)
    assert encoder.card.runtime == runtime
    assert cosines(encoder.encode_passages(TEXTS), expected).min() > 0.9999


def test_a_named_device_runs_the_original_in_half_precision_until_it_fails(tiny_model, monkeypatch, caplog):
    expected = export_here(tiny_model).encode_passages(TEXTS)
    # Any name but "cpu" takes the path of a GPU.
    monkeypatch.setenv("GMAIL_WAREHOUSE_DEVICE", "cpu:0")
    encoder = load_encoder(tiny_model)
    on_device = encoder.backend.backend
    assert isinstance(on_device, FixedShapeBackend)
    assert cosines(encoder.encode_passages(TEXTS), expected).min() > 0.99

    next(on_device._model.parameters()).data.fill_(float("inf"))
    assert np.array_equal(encoder.encode_passages(TEXTS), expected)
    assert "overflowed" in caplog.text


def test_a_folder_is_known_by_its_weights_and_not_its_name(tiny_model, tmp_path):
    import transformers

    fingerprint = export_here(tiny_model).fingerprint
    assert export_here(str(shutil.copytree(tiny_model, tmp_path / "copy"))).fingerprint == fingerprint

    transformers.BertModel(transformers.BertConfig.from_pretrained(tiny_model)).save_pretrained(tiny_model)
    assert export_here(tiny_model).fingerprint != fingerprint


def test_a_damaged_cache_is_thrown_away(tiny_model):
    export_here(tiny_model)
    (export_folder(tiny_model) / GRAPH_FILE).write_bytes(b"half a file")
    with pytest.raises(ModelUnavailable, match="damaged"):
        load_encoder(tiny_model)
    assert not export_folder(tiny_model).exists()


@pytest.mark.parametrize(
    ("model_name", "environment", "cause"),
    [
        (DEFAULT_MODEL, {"HF_HUB_OFFLINE": "1"}, "HF_HUB_OFFLINE is set"),
        (DEFAULT_MODEL, {"HF_ENDPOINT": "{closed}", "HF_HUB_OFFLINE": "0"}, "hub cannot be reached"),
        ("/no/such/folder", {"HF_HUB_OFFLINE": "1"}, "neither a folder nor a model's name"),
    ],
)
def test_a_model_that_cannot_be_had_is_explained(
    own_cache, tmp_path, monkeypatch, model_name, environment, cause
):
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        closed = f"http://127.0.0.1:{bound.getsockname()[1]}"
        for name, value in {"HF_HUB_CACHE": str(tmp_path / "hub"), **environment}.items():
            monkeypatch.setenv(name, value.replace("{closed}", closed))
        with pytest.raises(ModelUnavailable, match=f"{cause}.*To finish"):
            load_encoder(model_name)
