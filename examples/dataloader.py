"""Balance photos in a torch DataLoader's workers. Usage: python dataloader.py FOLDER"""

import sys
from pathlib import Path

import numpy as np
import PIL.Image
import torch
from torch.utils.data import DataLoader, Dataset

import uncast


class Balanced(Dataset):
    def __init__(self, folder: Path) -> None:
        self.paths = sorted(folder.glob("*.jpg"))

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> torch.Tensor:
        photo = PIL.Image.open(self.paths[index]).convert("RGB").resize((224, 224))
        return torch.from_numpy(np.array(uncast.correct(photo))).permute(2, 0, 1)


if __name__ == "__main__":
    # Spawn rather than fork: LibRaw hangs in a forked child once the parent has read a RAW file.
    for batch in DataLoader(Balanced(Path(sys.argv[1])), batch_size=8, num_workers=2, multiprocessing_context="spawn"):
        print(*batch.float().mean((0, 2, 3)).tolist())
