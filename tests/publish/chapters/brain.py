# %% [markdown]
# # Brain waves

# %% tags=["parameters"]
seed: int = 0  # random seed

# %%
from rmtlib.datasets import DataUnavailable, load_eeg
from rmtlib.publish import Chapter

chapter = Chapter("brain", globals())
try:
    load_eeg()
except DataUnavailable as error:
    chapter.not_run("waves", source="Poster", says="There are waves.", reason=error)
chapter.finish()
