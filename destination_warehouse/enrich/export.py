import sys
from pathlib import Path

from destination_warehouse.enrich.model_cache import GRAPH_FILE, TOKENIZER_FILE, ModelCard
from destination_warehouse.enrich.original import CannotLoad, fingerprint_of, load_original, prompts_of


def export(model_name: str, folder: Path) -> None:
    model = load_original(model_name, "cpu")
    import torch
    from onnxruntime.quantization import quantize_dynamic
    from tokenizers import Tokenizer

    from destination_warehouse.enrich.int8_backend import Int8Backend

    prompts = prompts_of(model, model_name)
    tokenizer = Tokenizer.from_str(model.tokenizer.backend_tokenizer.to_str())
    tokenizer.no_padding()
    tokenizer.enable_truncation(model.max_seq_length)
    tokenizer.save(str(folder / TOKENIZER_FILE))
    texts = ["The invoice for March is attached. Please pay it by Friday.", "lunch tomorrow?"]
    expected = model.encode(texts, prompt=prompts[1], normalize_embeddings=True)

    class OneText(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.model = model

        def forward(self, input_ids: torch.Tensor) -> torch.Tensor:
            return torch.nn.functional.normalize(self.model({"input_ids": input_ids})["sentence_embedding"])

    model[0].auto_model.set_attn_implementation("eager")
    torch.onnx.export(
        OneText().eval(),
        (torch.tensor([tokenizer.encode(texts[0]).ids]),),
        folder / "float.onnx",
        input_names=["input_ids"],
        dynamic_axes={"input_ids": {1: "tokens"}},
        opset_version=17,
        dynamo=False,
    )
    quantize_dynamic(
        folder / "float.onnx", folder / GRAPH_FILE, per_channel=True, op_types_to_quantize=["MatMul"]
    )
    cosine = float(
        (Int8Backend(str(folder / GRAPH_FILE), tokenizer)(texts, prompts[1]) * expected).sum(1).mean()
    )
    ModelCard(
        fingerprint_of(model, prompts),
        expected.shape[1],
        model.max_seq_length,
        *prompts,
        cosine if cosine >= 0.98 else None,
    ).save(folder)


if __name__ == "__main__":
    try:
        export(sys.argv[1], Path(sys.argv[2]))
    except CannotLoad as cause:
        sys.exit(str(cause))
