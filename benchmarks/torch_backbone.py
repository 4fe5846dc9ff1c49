"""The peer of policies.py: SmolVLM in `transformers`, on the prompts that it reads from stdin.

The comparison leans its way. It has no action expert, its pictures come resized, and its query drops the padding.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable

import torch
import transformers

job, device = json.load(sys.stdin), "cuda" if torch.cuda.is_available() else "cpu"
dtype = getattr(torch, job["precision"])
model = transformers.AutoModel.from_pretrained(job["name"], dtype=torch.float32, attn_implementation="sdpa").to(device)
model.vision_model.requires_grad_(False)
optimizer = torch.optim.AdamW([weight for weight in model.parameters() if weight.requires_grad], 1e-5, fused=True)
ids, inserts, present = (torch.tensor(job[name], device=device) for name in ("ids", "inserts", "present"))
ids, side = ids.where(inserts < 0, model.config.image_token_id), model.config.vision_config.image_size
pixels = torch.rand(len(ids), job["images"], 3, side, side, device=device)


def step() -> None:
    with torch.autocast(device, dtype, enabled=dtype != torch.float32):
        hidden = model(input_ids=ids, attention_mask=present, pixel_values=pixels, use_cache=False).last_hidden_state
    hidden.float().square().mean().backward()
    torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
    optimizer.step()
    optimizer.zero_grad()


@torch.inference_mode()
def query() -> None:
    model(input_ids=ids[:1, present[0]], pixel_values=pixels[:1].to(dtype), use_cache=False)


def median_s(run: Callable[[], None]) -> float:
    times = []
    for _ in range(1 + job["repeats"]):
        began = time.perf_counter()
        run()
        if device == "cuda":
            torch.cuda.synchronize()
        times.append(time.perf_counter() - began)
    return statistics.median(times[1:])


step_s = median_s(step)
model.to(dtype).eval()
print(json.dumps({"step_s": step_s, "query_s": median_s(query)}))
