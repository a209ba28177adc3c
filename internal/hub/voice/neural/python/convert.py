"""Writes a Whisper model, as Hugging Face holds it, in CTranslate2's 8-bit form.

Usage: convert.py SOURCE TARGET. CTranslate2's own converter needs PyTorch, which is ten times the size of all else here.
"""

import json
import sys
from pathlib import Path

import numpy as np
from ctranslate2.specs import WhisperSpec
from ctranslate2.specs.attention_spec import MultiHeadAttentionSpec
from ctranslate2.specs.model_spec import LayerSpec
from safetensors import safe_open


class Weights:
    """Copies named tensors into the parts of a spec."""

    def __init__(self, path: Path) -> None:
        self.file = safe_open(path, "numpy")

    def get(self, name: str) -> np.ndarray:
        return self.file.get_tensor("model." + name).astype(np.float32, copy=False)

    def norm(self, spec: LayerSpec, name: str) -> None:
        spec.gamma = self.get(name + ".weight")
        spec.beta = self.get(name + ".bias")

    def linear(self, spec: LayerSpec, *names: str) -> None:
        """Several layers are stacked into one. Whisper's keys have no bias."""
        weights = [self.get(name + ".weight") for name in names]
        biases = [np.zeros(len(w), np.float32) if n.endswith("k_proj") else self.get(n + ".bias") for n, w in zip(names, weights)]
        spec.weight = np.concatenate(weights)
        spec.bias = np.concatenate(biases)

    def attention(self, spec: MultiHeadAttentionSpec, name: str, *stacks: str) -> None:
        self.norm(spec.layer_norm, name + "_layer_norm")
        for linear, stack in zip(spec.linear, [*stacks, "out"], strict=True):
            self.linear(linear, *(f"{name}.{part}_proj" for part in stack.split()))

    def transformer(self, spec: LayerSpec, name: str) -> None:
        spec.position_encodings.encodings = self.get(name + ".embed_positions.weight")
        self.norm(spec.layer_norm, name + ".layer_norm")
        for index, layer in enumerate(spec.layer):
            prefix = f"{name}.layers.{index}."
            self.attention(layer.self_attention, prefix + "self_attn", "q k v")
            if name == "decoder":
                self.attention(layer.attention, prefix + "encoder_attn", "q", "k v")
            self.norm(layer.ffn.layer_norm, prefix + "final_layer_norm")
            self.linear(layer.ffn.linear_0, prefix + "fc1")
            self.linear(layer.ffn.linear_1, prefix + "fc2")


def convert(source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_bytes())
    if config.get("model_type") != "whisper":
        sys.exit("config.json is not a Whisper model's")
    spec = WhisperSpec(
        config["encoder_layers"], config["encoder_attention_heads"], config["decoder_layers"], config["decoder_attention_heads"]
    )
    weights = Weights(source / "model.safetensors")
    weights.linear(spec.encoder.conv1, "encoder.conv1")
    weights.linear(spec.encoder.conv2, "encoder.conv2")
    weights.transformer(spec.encoder, "encoder")
    weights.transformer(spec.decoder, "decoder")
    spec.decoder.embeddings.weight = weights.get("decoder.embed_tokens.weight")
    spec.decoder.projection.weight = spec.decoder.embeddings.weight

    tokenizer = json.loads((source / "tokenizer.json").read_bytes())
    tokens = {number: token for token, number in tokenizer["model"]["vocab"].items()}
    tokens |= {token["id"]: token["content"] for token in tokenizer["added_tokens"]}
    spec.register_vocabulary([tokens.get(number, f"<|{number}|>") for number in range(config["vocab_size"])])
    generation = json.loads((source / "generation_config.json").read_bytes())
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(target))


if __name__ == "__main__":
    convert(Path(sys.argv[1]), Path(sys.argv[2]))
