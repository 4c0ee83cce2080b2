"""Files that people bring and the checker does not read: what each is, and what to give instead."""

import re
from collections.abc import Sequence

from viz_core.errors import Refusal

SAVE_ARRAYS = 'Save the arrays with np.savez("r.npz", reward=..., value=..., ...).'
SAVE_TABLE = 'Save it as CSV, for example with pandas.DataFrame(rollout).to_csv("r.csv").'
UNPACK = "Unpack it, and give the CSV, TSV, xlsx or NPZ file inside."
_BY_FIRST_BYTES = {
    rb"\x93NUMPY": f"one NumPy array (.npy), which names no columns. {SAVE_ARRAYS}",
    rb"\x80[\x02-\x05]": f"a pickle, which is never opened, as it could run code. {SAVE_ARRAYS}",
    rb"\x89HDF": f"HDF5. {SAVE_ARRAYS}",
    rb"PAR1[\x00-\x1f]": f"Parquet. {SAVE_TABLE}",
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Office file. Save it as CSV or plain xlsx.",
    rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ": f"compressed. {UNPACK}",
    rb"%PDF-|\x89PNG|\xff\xd8\xff": "a PDF or a picture. Give the numbers themselves, as CSV.",
}
_BY_MEMBER = {
    "data.pkl": f"from torch.save, which is never opened, as it could run code. {SAVE_ARRAYS}",
    "content.xml": "an OpenDocument file. Save it as CSV or xlsx.",
}
_JSON = re.compile(r"""[\s\[]*\{\s*["'}]|\s*\[\s*[\[\]]""")


def refuse_other_binaries(data: bytes) -> None:
    for start, kind in _BY_FIRST_BYTES.items():
        if re.match(start, data):
            raise Refusal(f"The file is {kind}")


def refuse_other_archives(members: Sequence[str]) -> None:
    """For a zip archive that is not a workbook."""
    if any(name.endswith(".npy") for name in members):
        return
    for ending, kind in _BY_MEMBER.items():
        if any(name.endswith(ending) for name in members):
            raise Refusal(f"The file is {kind}")
    raise Refusal(f"The file is a zip archive with no NumPy arrays in it. {UNPACK}")


def refuse_other_text(text: str) -> None:
    if not text.strip():
        raise Refusal("The file is empty. It needs a header row, and then one row for each step.")
    if _JSON.match(text):
        raise Refusal(f"The file is JSON or a printed Python object, not a table. {SAVE_TABLE}")
