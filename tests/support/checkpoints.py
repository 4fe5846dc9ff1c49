"""Small checkpoints in the Hugging Face layout."""

import json

import numpy as np
import tokenizers
from safetensors.numpy import save_file

SPECIAL = ["<|im_start|>", "<|im_end|>", "<im_patch>", "<im_start>", "<im_end>", "<bos>", "<end_of_utterance>"]
TOKENS = [
    "<unk>",
    "<pad>",
    *SPECIAL,
    "Image",
    "1",
    "2",
    "3",
    "4",
    "user",
    "assistant",
    "pick",
    "up",
    "the",
    "red",
    "mug",
    *("View", "0", "Task:", "mug,", "State:", "Action:", "-1", "128", "255;"),
]


def write_tokenizer(folder):
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel({word: i for i, word in enumerate(TOKENS)}, "<unk>"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    tokenizer.add_special_tokens(SPECIAL)
    tokenizer.save(folder / "tokenizer.json")
    (folder / "tokenizer_config.json").write_text('{"pad_token": "<pad>"}')


def write_smolvlm(folder, renamed=()):
    """One layer of each kind, 16 wide, for 16 px pictures. Returns the tensors."""
    image, text = "model.vision_model.", "model.text_model."
    with_biases = {
        f"{image}embeddings.patch_embedding": (16, 3, 4, 4),
        f"{image}post_layernorm": (16,),
        **{f"{image}encoder.layers.0.layer_norm{number}": (16,) for number in (1, 2)},
        **{f"{image}encoder.layers.0.self_attn.{part}_proj": (16, 16) for part in ("q", "k", "v", "out")},
        **{f"{image}encoder.layers.0.mlp.fc{number}": (16, 16) for number in (1, 2)},
    }
    layers = with_biases | {
        f"{image}embeddings.position_embedding": (16, 16),
        "model.connector.modality_projection.proj": (16, 64),
        **dict.fromkeys((f"{text}embed_tokens", "lm_head"), (len(TOKENS), 16)),
        **{text + norm: (16,) for norm in ("norm", "layers.0.input_layernorm", "layers.0.post_attention_layernorm")},
        **{f"{text}layers.0.self_attn.{part}_proj": (8 if part in "kv" else 16, 16) for part in "qkvo"},
        **{f"{text}layers.0.mlp.{part}_proj": (16, 16) for part in ("gate", "up", "down")},
    }
    shapes = {f"{name}.weight": shape for name, shape in layers.items()} | {
        f"{name}.bias": (16,) for name in with_biases
    }
    rng, renamed = np.random.default_rng(0), dict(renamed)
    tensors = {renamed.get(name, name): 0.3 * rng.standard_normal(shape, np.float32) for name, shape in shapes.items()}
    sizes = {"num_hidden_layers": 1, "hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    config = {
        "model_type": "idefics3",
        "vision_config": sizes | {"image_size": 16, "patch_size": 4},
        "text_config": sizes | {"vocab_size": len(TOKENS), "num_key_value_heads": 1},
    }
    folder.mkdir(exist_ok=True)
    (folder / "config.json").write_text(json.dumps(config))
    save_file(tensors, folder / "model.safetensors")
    write_tokenizer(folder)
    return tensors
