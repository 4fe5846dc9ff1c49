"""Small released policies with random weights, in the layouts of openpi and MolmoBot."""

import json
import pickle
import struct
import zipfile

import numpy as np
import orbax.checkpoint as ocp
import yaml
from flax import traverse_util

from support.checkpoints import TOKENS, write_tokenizer

SIDE = 20  # Of pictures, in pixels.
JOINTS = np.array([0.1, -0.3, 0.0, -2.0, 0.2, 2.0, 0.1])
STATE = np.array([[*(JOINTS - 1), 0], [*(JOINTS + 1), 1]])  # The low and the high end, with the gripper from 0 to 1.
STEPS = np.array([[*np.full(7, -0.4), 0], [*np.linspace(0.3, 0.6, 7), 1]])


def random_tensors(shapes):
    rng = np.random.default_rng(0)
    return {name: 0.2 * rng.standard_normal(shape, np.float32) for name, shape in shapes.items()}


def openpi_tensors(pi05, depth=1, vocabulary=None):
    """As its JAX version names them. No two sizes agree, so that a wrong transpose cannot fit."""
    image, block = "PaliGemma/img/", "PaliGemma/img/Transformer/encoderblock/"
    attention, time = f"{block}MultiHeadDotProductAttention_0/", "time_mlp" if pi05 else "action_time_mlp"
    layers = {  # Their kernels' and biases' shapes.
        f"{image}embedding": ((4, 4, 3, 32), (32,)),
        f"{image}head": ((32, 24), (24,)),
        **{attention + part: ((depth, 32, 16, 2), (depth, 16, 2)) for part in ("query", "key", "value")},
        f"{attention}out": ((depth, 16, 2, 32), (depth, 32)),
        f"{block}MlpBlock_0/Dense_0": ((depth, 32, 28), (depth, 28)),
        f"{block}MlpBlock_0/Dense_1": ((depth, 28, 32), (depth, 32)),
        **{"action_in_proj": ((32, 20), (20,)), "action_out_proj": ((20, 32), (32,))},
        **{f"{time}_in": ((20 if pi05 else 40, 20), (20,)), f"{time}_out": ((20, 20), (20,))},
        **({} if pi05 else {"state_proj": ((32, 20), (20,))}),
    }
    shapes = {
        f"{image}pos_embedding": (1, 25, 32),
        "PaliGemma/llm/embedder/input_embedding": (vocabulary or len(TOKENS), 24),
    }
    for norm in (f"{block}LayerNorm_0", f"{block}LayerNorm_1", f"{image}Transformer/encoder_norm"):
        shapes |= {f"{norm}/{kind}": (depth, 32) if "block" in norm else (32,) for kind in ("scale", "bias")}
    for suffix, width, hidden in (("", 24, 40), ("_1", 20, 44)):
        own = {
            f"attn/q_einsum{suffix}/w": (3, width, 6),
            f"attn/kv_einsum{suffix}/w": (2, 1, width, 6),
            f"attn/attn_vec_einsum{suffix}/w": (3, 6, width),
            f"mlp{suffix}/gating_einsum": (2, width, hidden),
            f"mlp{suffix}/linear": (hidden, width),
        }
        shapes |= {f"PaliGemma/llm/layers/{name}": (depth, *shape) for name, shape in own.items()}
        for norm in ("layers/pre_attention_norm", "layers/pre_ffw_norm", "final_norm"):
            name, stack = f"PaliGemma/llm/{norm}{suffix}", (depth,) * norm.startswith("layers")
            if pi05 and suffix:
                layers[f"{name}/Dense_0"] = (*stack, width, 3 * width), (*stack, 3 * width)
            else:
                shapes[f"{name}/scale"] = *stack, width
    for name, (kernel, bias) in layers.items():
        shapes |= {f"{name}/kernel": kernel, f"{name}/bias": bias}
    return random_tensors(shapes)


def write_openpi(folder, tensors, actions=STEPS, wrapped=False):
    """A checkpoint that training wrote has each tensor `wrapped`."""
    named = {name + "/value" * wrapped: tensor for name, tensor in tensors.items()}
    ocp.PyTreeCheckpointer().save(folder / "params", {"params": traverse_util.unflatten_dict(named, sep="/")})
    write_statistics(folder / "assets/droid", actions)
    write_tokenizer(folder)
    return folder


def write_statistics(folder, actions):
    def summary(span):
        low, high = np.pad(span, ((0, 0), (0, 32 - span.shape[1])))
        values = {"mean": 0.4 * low + 0.6 * high, "std": (high - low) / 4, "q01": low, "q99": high}
        return {name: own.tolist() for name, own in values.items()}

    folder.mkdir(parents=True, exist_ok=True)
    statistics = {"norm_stats": {"state": summary(STATE), "actions": summary(actions)}}
    (folder / "norm_stats.json").write_text(json.dumps(statistics))


def molmobot_config(depth, frames, state, action):
    statistics = {
        "observation.state": {"min": state[0].tolist(), "max": state[1].tolist()},
        "action": {"q01": action[0].tolist(), "q99": action[1].tolist()},
    }
    processor = {"stats_by_repo": {"synthmanip": statistics}, "action_key": "action"}
    processor |= {"state_keys": ["observation.state"], "action_norm_mode": "quantiles", "state_norm_mode": "min_max"}
    llm = {"d_model": 32, "n_heads": 4, "n_kv_heads": 2, "head_dim": 16, "n_layers": depth, "mlp_hidden_size": 80}
    llm |= {"vocab_size": 6, "embedding_size": 10, "additional_vocab_size": 50, "rope_theta": 300.0}
    llm |= {"layer_norm_eps": 1e-5, "attention_layer_norm_type": "qwen3", "norm_after": False}
    vit = {"image_default_input_size": [SIDE, SIDE], "image_patch_size": 4, "image_emb_dim": 24, "image_num_heads": 2}
    vit |= {"image_num_layers": depth + 2, "image_mlp_dim": 28, "image_norm_eps": 1e-6}
    image = {"crop_mode": "resize", "use_col_tokens": True, "use_single_crop_col_tokens": False}
    return {
        **{"model_name": "molmobot", "llm": llm, "robot_preprocessor": processor, "robot_postprocessor": processor},
        "vision_backbone": {"vit": vit | {"image_mlp_activations": "gelu_pytorch_tanh"}, "vit_layers": [-3, 0]},
        "mm_preprocessor": {"image": image | {"max_images": 4, "single_frame": frames == 1}},
        "action_expert": {"hidden_size": 24, "num_heads": 2, "mlp_ratio": 1.5, "timestep_embed_dim": 8},
        **{"action_horizon": 16, "n_action_steps": 8, "n_obs_steps": frames, "obs_step_delta": 8},
        **{"flow_matching_num_steps": 10, "states_mode": "cross_attn"},
    }


def write_molmobot_config(folder, config):
    folder.mkdir(exist_ok=True)
    (folder / "config.yaml").write_text(yaml.safe_dump({"run_name": "small", "model": config}))
    write_tokenizer(folder)


def write_molmobot(folder, frames, state, action):
    """One layer of each kind."""
    write_molmobot_config(folder, molmobot_config(1, frames, state, action))
    values, vit, block = action.shape[1], "vision_backbone.image_vit.", "action_expert.blocks.0."
    seeing, pool = f"{vit}transformer.resblocks.0.", "vision_backbone.image_pooling_2d."
    with_biases = {
        f"{vit}patch_embedding": (24, 48),
        **{f"{seeing}attention.w{part}": (24, 24) for part in "qkvo"},
        **{f"{seeing}attention_norm": (24,), f"{seeing}ffn_norm": (24,)},
        **{f"{seeing}feed_forward.w1": (28, 24), f"{seeing}feed_forward.w2": (24, 28)},
        **{f"{pool}w{part}": (24, 24 if part == "o" else 48) for part in "qkvo"},
        **{f"{block}attn{n}.{part}": (24, 24) for n in "12" for part in ("q_proj", "proj")},
        **{f"{block}attn{n}.kv_proj": (48, 24) for n in "12"},
        **{f"{block}mlp.fc1": (36, 24), f"{block}mlp.fc2": (24, 36), f"{block}adaLN_modulation.1": (216, 24)},
        **{"action_expert.time_embed.1": (24, 8), "action_expert.time_embed.3": (24, 24)},
        **{"action_expert.action_embed": (24, values), "action_expert.state_encoder": (24, 24)},
        **{"action_expert.final_layer.linear": (values, 24), "action_expert.final_layer.adaLN.1": (48, 24)},
    }
    language = {"att_proj": (128, 32), "attn_out": (32, 64), "ff_proj": (80, 32), "ff_out": (32, 40)}
    language |= {"attn_norm": (32,), "ff_norm": (32,), "q_norm": (16,), "k_norm": (16,)}
    layers = with_biases | {
        **{f"transformer.blocks.0.{name}": shape for name, shape in language.items()},
        **{f"vision_backbone.image_projector.w{n}": (32, 40) if n == "2" else (40, 24) for n in "123"},
        **{"transformer.ln_f": (32,), "action_expert.context_proj": (24, 32)},
    }
    shapes = {
        **{f"{name}.weight": shape for name, shape in layers.items()},
        **{f"{name}.bias": shape[:1] for name, shape in with_biases.items()},
        **{"transformer.wte.embedding": (10, 32), "transformer.wte.new_embedding": (50, 32)},
        **{f"{vit}positional_embedding": (25, 24), "action_expert.action_pos_embed": (1, 32, 24)},
    }
    write_torch(folder / "model.pt", tensors := random_tensors(shapes))
    return tensors


def write_torch(path, tensors, rebuild=b"torch._utils\n_rebuild_tensor_v2"):
    """The peers' tests read what `torch.save` itself writes."""

    def text(value):
        return pickle.BINUNICODE + struct.pack("<I", len(value)) + value.encode()

    def number(value):
        return pickle.BININT + struct.pack("<i", value)

    def group(*parts):
        return pickle.MARK + b"".join(parts) + pickle.TUPLE

    index = pickle.EMPTY_DICT
    with zipfile.ZipFile(path, "w") as archive:
        for key, (name, tensor) in enumerate(tensors.items()):
            archive.writestr(f"model/data/{key}", tensor.tobytes())
            storage = group(
                text("storage"), b"ctorch\nFloatStorage\n", text(str(key)), text("cpu"), number(tensor.size)
            )
            layout = (group(*map(number, own)) for own in (tensor.shape, np.array(tensor.strides) // 4))
            arguments = group(storage, pickle.BINPERSID, number(0), *layout)
            index += text(name) + pickle.GLOBAL + rebuild + b"\n" + arguments + pickle.REDUCE + pickle.SETITEM
        archive.writestr("model/data.pkl", index + pickle.STOP)
