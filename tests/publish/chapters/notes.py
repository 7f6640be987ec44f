# %% [markdown]
# # Reading notes

# %% [markdown] tags=["remark"]
# **Remark.** <!-- rem-files --> A file is not a coin: see [Theorem](#thm-large-numbers)
# and [Table](#tab-coins-wide).

# %% [markdown]
# | limit | meaning |
# |---|---|
# | $p/n \to c_0$ | this column is long, so that the formula's own column gets the least room |

# %% tags=["parameters"]
from typing import Optional

path: Optional[str] = None  # a text file
label: str = "plain"  # any text
mode: str = "ok"  # ok, raise, die or wait
seed: int = 0  # random seed
# rules: seed

# %%
import os
import time
from pathlib import Path

from rmtlib.publish import Chapter

chapter = Chapter("notes", globals())

# %%
if mode == "raise":
    raise ValueError("asked to fail")
if mode == "die":
    os._exit(1)
if mode == "wait":  # says that it waits, then does so until the gate opens
    gate = Path(os.environ["GATE"])
    gate.with_name(f"waiting-{os.getpid()}").touch()
    while not gate.exists():
        time.sleep(0.05)

# %%
content = Path(path).read_text("utf-8") if path else ""
chapter.say(f"The label is {chapter.text(label)}.")
chapter.record(content=content, threads=os.environ.get("OPENBLAS_NUM_THREADS"))
chapter.claim("calm", source="Notes", says="Calm.", found=mode, tolerance="none", holds=True)
chapter.finish()
