"""Turns a folder with SmolLM2's config.json, tokenizer.json and model.safetensors into LAYERS.gguf beside them.

Usage: convert.py FOLDER LAYERS. It keeps only the first so many layers.

Its publisher's GGUF is not everywhere to be had, and llama.cpp's own converter needs PyTorch.
"""

import json
import pathlib
import sys

import gguf
import numpy

folder, layers = pathlib.Path(sys.argv[1]), int(sys.argv[2])
config = json.loads((folder / "config.json").read_bytes())
tokenizer = json.loads((folder / "tokenizer.json").read_bytes())

out = gguf.GGUFWriter(folder / f"{layers}.gguf", "llama")
out.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
out.add_block_count(layers)
out.add_context_length(config["max_position_embeddings"])
out.add_embedding_length(config["hidden_size"])
out.add_feed_forward_length(config["intermediate_size"])
out.add_head_count(config["num_attention_heads"])
out.add_head_count_kv(config["num_key_value_heads"])
out.add_layer_norm_rms_eps(config["rms_norm_eps"])
out.add_rope_freq_base(config["rope_theta"])

vocabulary = tokenizer["model"]["vocab"]
special = {token["content"] for token in tokenizer["added_tokens"]}
tokens = sorted(vocabulary, key=vocabulary.get)
out.add_tokenizer_model("gpt2")
out.add_tokenizer_pre("smollm")
out.add_token_list(tokens)
out.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
out.add_token_merges(tokenizer["model"]["merges"])
out.add_bos_token_id(config["bos_token_id"])
out.add_eos_token_id(config["eos_token_id"])
out.add_add_bos_token(False)

names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, layers)
heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
data = (folder / "model.safetensors").read_bytes()
start = 8 + int.from_bytes(data[:8], "little")
index = json.loads(data[8:start])
del index["__metadata__"]
for name, entry in index.items():
    known = names.get_name(name, [".weight"])
    if known is None:  # of a later layer
        continue
    first, end = entry["data_offsets"]
    bfloat16 = numpy.frombuffer(data[start + first : start + end], "<u2")
    weights = (bfloat16.astype("<u4") << 16).view("<f4").reshape(entry["shape"])
    count = heads.get(name.split(".")[-2])
    if count:  # llama.cpp rotates neighbouring rows, and not the two halves of a head
        weights = weights.reshape(count, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
    kind = gguf.GGMLQuantizationType.Q8_0 if weights.ndim == 2 else gguf.GGMLQuantizationType.F32
    out.add_tensor(known, gguf.quantize(weights, kind), raw_dtype=kind)

out.write_header_to_file()
out.write_kv_data_to_file()
out.write_tensors_to_file()
out.close()
