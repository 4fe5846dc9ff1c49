"""The kinds of language model: how their blocks are built, and how their prompts are laid out."""

from typing import Literal, NamedTuple

from mbjax.models.transformer import GEMMA, LLAMA, QWEN3, SIGLIP, Style

FamilyName = Literal["plain", "molmo2", "qwen3", "smolvlm", "paligemma", "siglip"]


class Family(NamedTuple):
    """A prompt is `start`, each picture after its `label` and between the two `marks`, then the text within `turn`."""

    style: Style
    start: str = ""
    label: str = ""  # It takes the picture's number, and a lone picture has none.
    marks: tuple[str, str] = ("", "")
    turn: tuple[str, str] = ("", "")
    patch: str = ""  # A token whose embedding is added to each of a picture's.
    scales_words: bool = False  # By the root of the width.


CHAT = ("<|im_start|>user\n", "<|im_end|>\n<|im_start|>assistant\n")
FAMILIES: dict[FamilyName, Family] = {
    "plain": Family(QWEN3),
    "molmo2": Family(QWEN3, "<|im_end|>", "Image {}", ("<im_start>", "<im_end>"), CHAT, "<im_patch>"),
    "qwen3": Family(QWEN3, "", "Image {}", ("<|vision_start|>", "<|vision_end|>"), CHAT),
    "smolvlm": Family(
        LLAMA,
        start="<|im_start|>User:",
        marks=("<fake_token_around_image><global-img>", "<fake_token_around_image>"),
        turn=("", "<end_of_utterance>\nAssistant:"),
    ),
    "paligemma": Family(GEMMA, turn=("<bos>", "\n"), scales_words=True),
    "siglip": Family(SIGLIP),
}
