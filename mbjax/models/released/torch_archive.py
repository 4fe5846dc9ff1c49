"""Reads the tensors that `torch.save` wrote, with no PyTorch and without running anything in the file.

The archive's index is in the pickle format. It is never unpickled: `pickletools` lists its instructions as text, those
that a table of tensors needs are followed here, and any other is refused.
"""

import contextlib
import pickletools
import zipfile
from collections.abc import Generator
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from etils import epath

from mbjax.core.errors import InputError

TYPES = {"torch FloatStorage": np.float32, "torch HalfStorage": np.float16, "torch BFloat16Storage": jnp.bfloat16}
LITERALS = ("BININT", "BININT1", "BININT2", "LONG1", "BINUNICODE", "GLOBAL")  # A global stays a name.
CONSTANTS = {"NEWTRUE": True, "NEWFALSE": False, "NONE": None, "EMPTY_TUPLE": ()}
MAX_INDEX_BYTES = 2**26


class View(NamedTuple):
    """Where a tensor lies in one of the archive's files, in elements."""

    file: str
    dtype: np.dtype
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]


class TorchArchive:
    def __init__(self, path: epath.Path) -> None:
        self.path = path
        with self._open() as archive:
            (index,) = (item for item in archive.infolist() if item.filename.endswith("/data.pkl"))
            if index.file_size > MAX_INDEX_BYTES:
                raise ValueError(f"its index has more than {MAX_INDEX_BYTES} bytes")
            self._root, self.views = index.filename.removesuffix(".pkl"), _read_index(archive.read(index))
            if not all(isinstance(name, str) and isinstance(view, View) for name, view in self.views.items()):
                raise ValueError("it holds more than named tensors")

    def tensor(self, name: str) -> np.ndarray:
        file, dtype, offset, shape, strides = self.views[name]
        with self._open() as archive:  # It checks the bytes' checksum, and NumPy that the view is within them.
            content = archive.read(f"{self._root}/{file}")
            return np.ndarray(shape, dtype, content, offset * dtype.itemsize, [n * dtype.itemsize for n in strides])

    @contextlib.contextmanager
    def _open(self) -> Generator[zipfile.ZipFile]:
        try:
            with zipfile.ZipFile(self.path) as archive:
                yield archive
        except (zipfile.BadZipFile, ValueError, TypeError, LookupError, AttributeError) as error:
            raise InputError(f"{self.path} is cut short, a Git LFS pointer or no table of tensors: {error}") from None


def _read_index(index: bytes) -> dict[str, Any]:
    stack: list[Any] = []
    outer, memo = [], {}
    for instruction, argument, _ in pickletools.genops(index):
        match name := instruction.name:
            case "PROTO" | "STOP" | "BINPERSID":
                pass
            case _ if name in LITERALS or name in CONSTANTS:
                stack.append(CONSTANTS.get(name, argument))
            case "EMPTY_DICT":
                stack.append({})
            case "BINPUT" | "LONG_BINPUT":
                memo[argument] = stack[-1]
            case "BINGET" | "LONG_BINGET":
                stack.append(memo[argument])
            case "MARK":
                outer.append(stack)
                stack = []
            case "TUPLE":
                stack = [*outer.pop(), tuple(stack)]
            case "TUPLE1" | "TUPLE2" | "TUPLE3":
                stack[-int(name[-1]) :] = [tuple(stack[-int(name[-1]) :])]
            case "SETITEM" | "SETITEMS":
                items, stack = (stack[-2:], stack[:-2]) if name == "SETITEM" else (stack, outer.pop())
                stack[-1].update(zip(items[::2], items[1::2], strict=True))
            case "BUILD":  # Only the modules' version numbers.
                stack.pop()
            case "REDUCE":
                stack[-2:] = [_stand_in(*stack[-2:])]
            case _:
                raise ValueError(f"it has the instruction {name}")
    return stack.pop()


def _stand_in(function: str, arguments: tuple) -> Any:
    """For what the function would have made."""
    if function == "collections OrderedDict":
        return {}
    if function == "torch._utils _rebuild_parameter":
        return arguments[0]
    if function != "torch._utils _rebuild_tensor_v2":
        raise ValueError(f"it would call {function}")
    (_, storage, file, *_), offset, shape, strides = arguments[:4]
    return View(file, np.dtype(TYPES[storage]), offset, shape, strides)
