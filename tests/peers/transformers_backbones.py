"""`transformers`' side of test_backbone_peers.py. Runs in the peers' environment.

`make FOLDER` saves a small random model of each family. `run KIND MODEL IN OUT` answers the arrays of one .npz file.
"""

import pathlib
import sys

import numpy as np
import torch
import transformers

TEXT = {
    **{"num_hidden_layers": 3, "hidden_size": 32, "intermediate_size": 40, "vocab_size": 60},
    **{"num_attention_heads": 4, "num_key_value_heads": 2, "head_dim": 16, "rms_norm_eps": 1e-5},
    "rope_parameters": {"rope_type": "default", "rope_theta": 300.0},
}
VISION = {"num_hidden_layers": 3, "hidden_size": 24, "intermediate_size": 28, "num_attention_heads": 2, "patch_size": 4}
PLACEHOLDER = 59


def make(folder):
    folder, gemma = pathlib.Path(folder), TEXT | {"model_type": "gemma", "num_key_value_heads": 1}
    heads = {"hidden_size": 24, "num_attention_heads": 2, "num_key_value_heads": 2, "head_dim": 12}
    molmo2 = transformers.Molmo2Config(
        text_config=TEXT | {"vocab_size": 10, "additional_vocab_size": 50},
        vision_config=VISION | heads | {"image_size": [20, 20]},  # Five patches across leave windows half empty.
        adapter_config=heads | {"vision_feature_layer": [2, 0], "intermediate_size": 36, "text_hidden_size": 32},
        image_patch_id=4,
    )
    image = VISION | {"model_type": "siglip_vision_model", "image_size": 20, "vision_use_head": False}
    paligemma = {"text_config": gemma, "vision_config": image | {"projection_dim": 32}, "projection_dim": 32}
    pi0 = transformers.PI0Config(
        vlm_config=paligemma | {"model_type": "paligemma", "image_token_index": PLACEHOLDER},
        dit_config=gemma | {"hidden_size": 20, "intermediate_size": 44},
        chunk_size=16,
        max_state_dim=8,
        max_action_dim=8,
    )
    siglip = transformers.SiglipConfig(
        vision_config=VISION | {"image_size": 20}, text_config=VISION | {"vocab_size": 9}
    )
    torch.manual_seed(0)
    models = {
        "qwen3": transformers.Qwen3ForCausalLM(transformers.Qwen3Config(**TEXT)),
        "siglip": transformers.SiglipModel(siglip),
        "molmo2": transformers.Molmo2ForConditionalGeneration(molmo2),
        "pi0": transformers.PI0ForConditionalGeneration(pi0),
        "paligemma": transformers.PaliGemmaForConditionalGeneration(pi0.vlm_config),
    }
    for name, model in models.items():
        for weight in model.parameters():
            weight.data += 0.2 * torch.randn_like(weight)  # Or norms and biases would all be alike.
        if name == "paligemma":
            model.model.load_state_dict(models["pi0"].model.vlm.state_dict())
        model.save_pretrained(folder / name)


def layer_states(layers, forward):
    states = []
    for layer in layers:
        layer.register_forward_hook(lambda _, __, out: states.append(out[0] if isinstance(out, tuple) else out))
    forward()
    return {"hidden": torch.stack(states)}


def with_placeholders(given, token=PLACEHOLDER):
    return {"input_ids": given["ids"].where(given["inserts"] < 0, token), "attention_mask": given["present"].long()}


def qwen3(name, given):
    model = transformers.AutoModel.from_pretrained(name)
    image = transformers.AutoModel.from_pretrained(pathlib.Path(name).with_name("siglip")).vision_model
    states = layer_states(model.layers, lambda: model(given["ids"]))
    return states | {"patches": image(given["pixels"][:, 0]).last_hidden_state}


def paligemma(name, given):
    model, text = transformers.PaliGemmaForConditionalGeneration.from_pretrained(name).model, with_placeholders(given)
    pictures = {"pixel_values": given["pixels"].flatten(0, 1), "token_type_ids": torch.zeros_like(given["ids"])}
    return layer_states(model.language_model.layers, lambda: model(**text, **pictures))


def pi0(name, given):
    model, pixels = transformers.PI0ForConditionalGeneration.from_pretrained(name), given["pixels"]
    seen = torch.ones(pixels.shape[:2], dtype=torch.bool)
    arguments = with_placeholders(given) | {"state": given["state"], "noise": given["noise"], "pixel_values": pixels}
    return {"actions": model.sample_actions(**arguments, pixel_attention_mask=seen)}


def molmo2(name, given):
    model, pixels = (
        transformers.Molmo2ForConditionalGeneration.from_pretrained(name).model,
        given["pixels"].flatten(0, 1),
    )
    numbers = np.pad(np.arange(25).reshape(5, 5), (0, 1), constant_values=-1)
    windows = [numbers[y : y + 2, x : x + 2].ravel() for y in (0, 2, 4) for x in (0, 2, 4)]
    pictures = {
        "pixel_values": pixels.unfold(2, 4, 4).unfold(3, 4, 4).permute(0, 2, 3, 4, 5, 1).reshape(len(pixels), 25, -1),
        "image_token_pooling": torch.tensor(np.array(windows)).repeat(len(pixels), 1),
        "image_grids": torch.tensor([[3, 3, 0, 0]] * len(pixels)),
        "image_num_crops": torch.ones(len(pixels), dtype=torch.long),
        "mm_token_type_ids": given["pictured"].long(),
    }
    text = {"input_ids": given["ids"], "attention_mask": given["present"].long()}
    return layer_states(model.language_model.layers, lambda: model(**text, **pictures))


def smolvlm(name, given):
    """From the raw pictures and text, through the model's own chat template and processor."""
    model = transformers.AutoModel.from_pretrained(name, dtype=torch.float32)
    processor = transformers.AutoProcessor.from_pretrained(name, do_image_splitting=False, do_resize=False)
    content = [{"type": "image"}] * len(given["frames"]) + [{"type": "text", "text": given["text"]}]
    text = processor.apply_chat_template([{"role": "user", "content": content}], add_generation_prompt=True)
    inputs = processor(text=text, images=[list(given["frames"].numpy())], return_tensors="pt")
    return layer_states(model.text_model.layers, lambda: model(**inputs)) | {"ids": inputs["input_ids"]}


def siglip2(name, given):
    model = transformers.AutoModel.from_pretrained(name, dtype=torch.float32)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    ids = tokenizer([given["text"].lower()], padding="max_length", max_length=64, return_tensors="pt").input_ids
    patches = model.vision_model(given["pixels"][:, 0]).last_hidden_state
    return {"ids": ids, "text": model.text_model(ids).last_hidden_state, "patches": patches}


if sys.argv[1] == "make":
    make(sys.argv[2])
else:
    kind, name, source, out = sys.argv[2:]
    given = {key: str(value) if key == "text" else torch.tensor(value) for key, value in np.load(source).items()}
    given["ids"] = given["ids"].long()
    with torch.inference_mode():
        np.savez(out, **{key: value.numpy() for key, value in globals()[kind](name, given).items()})
