"""Embeds the images and texts of one .npz file into another with `transformers`. Runs in the peers' environment."""

import sys

import numpy as np
import torch
import transformers

name, source, out = sys.argv[1:]
inputs = np.load(source)
model = transformers.AutoModel.from_pretrained(name, dtype=torch.float32)
tokenizer = transformers.AutoTokenizer.from_pretrained(name)
processor = transformers.SiglipImageProcessorPil.from_pretrained(name)


def embed(kind, rows):
    if kind == "texts":
        # SigLIP2 was trained on lower case, which its published tokenizer leaves to the caller.
        lowered = [text.lower() for text in rows.tolist()]
        ids = tokenizer(lowered, padding="max_length", truncation=True, max_length=64, return_tensors="pt").input_ids
        output = model.text_model(ids)
    else:
        output = model.vision_model(processor(list(rows), return_tensors="pt").pixel_values)
    return torch.nn.functional.normalize(output.pooler_output).numpy()


with torch.inference_mode():
    np.savez(out, **{kind: embed(kind, rows) for kind, rows in inputs.items()})
