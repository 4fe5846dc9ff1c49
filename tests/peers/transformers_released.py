"""The other side of test_released_peers.py: from a robot's raw observation to its actions, in the checkpoint's units.

`pi0`, `pi05` or `molmobot`, then the checkpoint's folder, and the .npz files of the question and the answer.
"""

import json
import pathlib
import re
import sys
import types

import numpy as np
import sentencepiece
import torch
import transformers
import yaml
from torch import nn
from torch.nn import functional

PLACEHOLDER = 9


def openpi(folder, given, pi05):
    gemma = {"model_type": "gemma", "num_hidden_layers": 2, "num_attention_heads": 3, "num_key_value_heads": 1}
    gemma |= {"head_dim": 6, "vocab_size": 256_000}
    image = {"model_type": "siglip_vision_model", "num_hidden_layers": 2, "hidden_size": 32, "intermediate_size": 28}
    image |= {"num_attention_heads": 16, "patch_size": 4, "image_size": 20, "vision_use_head": False}
    backbone = {"model_type": "paligemma", "image_token_index": PLACEHOLDER, "projection_dim": 24}
    backbone |= {"vision_config": image | {"projection_dim": 24}}
    config = (transformers.PI05Config if pi05 else transformers.PI0Config)(
        vlm_config=backbone | {"text_config": gemma | {"hidden_size": 24, "intermediate_size": 40}},
        dit_config=gemma | {"hidden_size": 20, "intermediate_size": 44},
        chunk_size=given["noise"].shape[1],
    )
    kind = transformers.PI05ForConditionalGeneration if pi05 else transformers.PI0ForConditionalGeneration
    model, report = kind.from_pretrained(folder, config=config, output_loading_info=True)
    assert set(report["missing_keys"]) <= {"model.dit.embed_tokens.weight"}, report

    statistics = json.loads(next(folder.rglob("norm_stats.json")).read_text())["norm_stats"]
    known = {f"{side}_{key}": own[key][:8] for side, own in statistics.items() for key in own}
    known |= {} if pi05 else dict.fromkeys(("state_q01", "state_q99", "actions_q01", "actions_q99"))
    processor = types.SimpleNamespace(**known, image_token="", image_seq_length=0)
    processor.tokenizer = types.SimpleNamespace(bos_token="")
    state = transformers.PI05Processor.normalize(processor, given["state"][None], "state")
    pieces = sentencepiece.SentencePieceProcessor(str(folder / "tokenizer.model"))  # As openpi tokenizes.
    if pi05:
        (prompt,) = transformers.PI05Processor.build_prompts(processor, [given["text"]], [[]], state)
        ids, more = pieces.encode(prompt, add_bos=True), {}
    else:
        ids = pieces.encode(given["text"].replace("_", " "), add_bos=True) + pieces.encode("\n")
        more = {"state": functional.pad(state, (0, 24))}
    ids = torch.tensor([[PLACEHOLDER] * 50 + ids])
    pixels = functional.pad(given["frames"].permute(0, 3, 1, 2), (0, 0, 0, 0, 0, 0, 0, 1))[None] / 127.5 - 1
    actions = model.sample_actions(
        **more,
        input_ids=ids,
        attention_mask=torch.ones_like(ids),
        pixel_values=pixels,
        pixel_attention_mask=torch.tensor([[True, True, False]]),  # DROID has no second wrist.
        noise=given["noise"],
    )[0, :, :8]
    zero, one = (transformers.PI05Processor.normalize(processor, torch.full((8,), x), "actions") for x in (0.0, 1.0))
    return (actions - zero) / (one - zero)


class Expert(nn.Module):
    """No package has MolmoBot's expert, so this one is written from its source, with its names for the tensors."""

    def __init__(self, depth, width=24):
        super().__init__()

        def holder(**parts):
            return nn.ModuleDict(parts)

        def attention():
            return holder(
                q_proj=nn.Linear(width, width), kv_proj=nn.Linear(width, 2 * width), proj=nn.Linear(width, width)
            )

        def controls(count):
            return nn.Sequential(nn.SiLU(), nn.Linear(width, count * width))

        def block():
            mlp = holder(fc1=nn.Linear(width, 36), fc2=nn.Linear(36, width))
            return holder(attn1=attention(), attn2=attention(), mlp=mlp, adaLN_modulation=controls(9))

        self.action_embed, self.action_pos_embed = nn.Linear(8, width), nn.Parameter(torch.zeros(1, 32, width))
        self.time_embed = nn.Sequential(nn.Identity(), nn.Linear(8, width), nn.SiLU(), nn.Linear(width, width))
        self.context_proj, self.state_encoder = nn.Linear(32, width, bias=False), nn.Linear(width, width)
        self.blocks = nn.ModuleList(block() for _ in range(depth))
        self.final_layer = holder(linear=nn.Linear(width, 8), adaLN=controls(2))

    def forward(self, noisy, t, layers, state):
        def norm(x, eps=1e-6):
            return functional.layer_norm(x, x.shape[-1:], eps=eps)

        def attend(layer, x, source):
            parts = (layer.q_proj(x), *layer.kv_proj(source).chunk(2, -1))
            mixed = functional.scaled_dot_product_attention(
                *(own.unflatten(-1, (2, -1)).transpose(1, 2) for own in parts)
            )
            return layer.proj(mixed.transpose(1, 2).flatten(2))

        angles = t * torch.logspace(0, -4, 4)
        time = self.time_embed(torch.cat([angles.sin(), angles.cos()]))
        token = norm(self.state_encoder(functional.pad(state, (0, 16))))[None, None]
        x = self.action_embed(noisy) + self.action_pos_embed[:, :16]
        for block, hidden in zip(self.blocks, layers, strict=True):
            context = torch.cat([norm(self.context_proj(hidden), 1e-5), token], 1)
            for i, (shift, scale, gate) in enumerate(block.adaLN_modulation(time).view(3, 3, -1)):
                y = norm(x) * (1 + scale) + shift
                if i < 2:
                    x = x + gate * attend(block[f"attn{i + 1}"], y, context if i else y)
                else:
                    x = x + gate * block.mlp.fc2(functional.gelu(block.mlp.fc1(y)))
        shift, scale = self.final_layer.adaLN(time).chunk(2)
        return self.final_layer.linear(norm(x) * (1 + scale) + shift)


def molmobot(folder, given):
    """Also saves the model. The frames are two of each camera, camera by camera."""
    vocabulary = json.loads((folder / "tokenizer.json").read_text())["model"]["vocab"]
    heads = {"hidden_size": 24, "num_attention_heads": 2, "num_key_value_heads": 2, "head_dim": 12}
    text = {"num_hidden_layers": 2, "hidden_size": 32, "intermediate_size": 40, "rms_norm_eps": 1e-5, "head_dim": 16}
    text |= {"num_attention_heads": 4, "num_key_value_heads": 2, "vocab_size": 10, "additional_vocab_size": 50}
    config = transformers.Molmo2Config(
        text_config=text | {"rope_parameters": {"rope_type": "default", "rope_theta": 300.0}},
        vision_config=heads
        | {"num_hidden_layers": 2, "intermediate_size": 28, "patch_size": 4, "image_size": [20, 20]},
        adapter_config=heads | {"vision_feature_layer": [1, 0], "intermediate_size": 40, "text_hidden_size": 32},
        image_patch_id=vocabulary["<im_patch>"],
    )
    torch.manual_seed(0)
    backbone, expert = transformers.Molmo2ForConditionalGeneration(config).eval(), Expert(2)
    for weight in (*backbone.parameters(), *expert.parameters()):
        weight.data = (weight.data + 0.2 * torch.randn_like(weight)).bfloat16().float()
    backbone.save_pretrained(folder / "published")
    tensors = expert.state_dict(prefix="action_expert.")
    for name, tensor in transformers.modeling_utils.load_state_dict(
        str(folder / "published/model.safetensors")
    ).items():
        name = re.sub(r"^model\.|self_attn\.|mlp\.", "", name.replace("lm_head", "transformer.ff_out"))
        tensors[name] = tensor.bfloat16().t().contiguous().t() if tensor.ndim == 2 else tensor.clone()  # With strides.
    torch.save(tensors, folder / "model.pt")

    picture = "<im_start>" + "<im_patch>" * 9 + "<im_end>"
    prompt = "".join(f"Image {frame} View {view}{picture}" for frame in (0, 1) for view in (1, 2))
    prompt = f"<|im_end|>{prompt}<|im_start|>user\n{given['text']}<|im_end|>\n<|im_start|>assistant\n"
    tokens, pixels = re.findall(r"<[^>]+>|[^\s<]+", prompt), given["frames"][[0, 2, 1, 3]] / 127.5 - 1
    numbers = np.pad(np.arange(25).reshape(5, 5), (0, 1), constant_values=-1)
    windows = [numbers[y : y + 2, x : x + 2].ravel() for y in (0, 2, 4) for x in (0, 2, 4)]
    layers = []
    for layer in backbone.model.language_model.layers:
        layer.register_forward_hook(lambda _, __, out: layers.append(out[0] if isinstance(out, tuple) else out))
    backbone.model(
        input_ids=torch.tensor([[vocabulary[token] for token in tokens]]),
        pixel_values=pixels.unfold(1, 4, 4).unfold(2, 4, 4).permute(0, 1, 2, 4, 5, 3).reshape(4, 25, -1),
        image_token_pooling=torch.tensor(np.array(windows)).repeat(4, 1),
        image_grids=torch.tensor([[3, 3, 0, 0]] * 4),
        image_num_crops=torch.ones(4, dtype=torch.long),
        mm_token_type_ids=torch.tensor([[token.startswith("<im_") for token in tokens]]).long(),
    )
    processor = yaml.safe_load((folder / "config.yaml").read_text())["model"]["robot_preprocessor"]
    statistics = processor["stats_by_repo"]["synthmanip"]
    low, high = (torch.tensor(statistics["observation.state"][end]) for end in ("min", "max"))
    x, state = given["noise"], 2 * (given["state"] - low) / (high - low) - 1
    for step in range(10):
        x = x + expert(x, step / 10, layers, state) / 10
    low, high = (torch.tensor(statistics["action"][end]) for end in ("q01", "q99"))
    return (x[0] + 1) * (high - low) / 2 + low


kind, folder, source, out = sys.argv[1], *map(pathlib.Path, sys.argv[2:])
given = {key: str(value) if key == "text" else torch.tensor(value).float() for key, value in np.load(source).items()}
with torch.no_grad():
    np.save(out, (molmobot(folder, given) if kind == "molmobot" else openpi(folder, given, kind == "pi05")).numpy())
